import { RequestError } from "./errors.ts";

/** `name` is the one spelling under which the model is recorded. */
export type ModelSource =
  { kind: "folder"; name: string } | { kind: "hub"; name: string; repository: string; revision: string };

const ABSOLUTE_PATH = /^(\/|[A-Za-z]:[\\/])/;
const HUB_NAME = /^(?<repository>(?:\w[\w.-]*\/)?\w[\w.-]*)(?:@(?<revision>\S+))?$/;

export function parseModelName(text: string, param: string): ModelSource {
  if (ABSOLUTE_PATH.test(text) && !text.includes("\0")) {
    return { kind: "folder", name: text.replace(/(?<=[^:\\/])[\\/]+$/, "") };
  }
  const { repository, revision = "main" } = HUB_NAME.exec(text)?.groups ?? {};
  if (!repository) {
    const message = `${JSON.stringify(text)} is not a model. Give a Hugging Face name ("org/name") or a folder's absolute path.`;
    throw new RequestError("invalid_request", message, param);
  }
  return { kind: "hub", name: revision === "main" ? repository : text, repository, revision };
}
