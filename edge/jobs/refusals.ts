import { RequestError } from "../../shared/errors.ts";

export const PLURALS = {
  dataset: "datasets",
  batch: "batches",
  evaluation: "evaluations",
  search: "searches",
} as const;

export function notFound(kind: keyof typeof PLURALS, id: string, param: string): RequestError {
  const message = `There is no ${kind} ${JSON.stringify(id.slice(0, 80))}. GET /v1/${PLURALS[kind]} lists their ids.`;
  return new RequestError("not_found", message, param);
}

export function wrongStatus(kind: keyof typeof PLURALS, status: string, remedy: string): RequestError {
  return new RequestError("wrong_status", `The ${kind}'s status is ${status}. ${remedy}`);
}
