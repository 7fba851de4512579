import { RequestError } from "../../shared/errors.ts";

export function notFound(kind: "dataset" | "batch", id: string, param: string): RequestError {
  const list = kind === "batch" ? "batches" : "datasets";
  const message = `There is no ${kind} ${JSON.stringify(id.slice(0, 80))}. GET /v1/${list} lists their ids.`;
  return new RequestError("not_found", message, param);
}

export function wrongStatus(kind: "dataset" | "batch", status: string, remedy: string): RequestError {
  return new RequestError("wrong_status", `The ${kind}'s status is ${status}. ${remedy}`);
}
