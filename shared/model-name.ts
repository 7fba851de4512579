import { RequestError } from "./errors.ts";
import { s3UrlSchema, splitS3Url } from "./schemas/buckets.ts";

export interface S3Source {
  kind: "s3";
  name: string;
  prefix: string;
}

/** `name` is the one spelling under which the model is recorded. */
export type ModelSource =
  { kind: "folder"; name: string } | { kind: "hub"; name: string; repository: string; revision: string } | S3Source;

const ABSOLUTE_PATH = /^(\/|[A-Za-z]:[\\/])/;
const HUB_NAME = /^(?<repository>(?:\w[\w.-]*\/)?\w[\w.-]*)(?:@(?<revision>\S+))?$/;

export function parseModelName(text: string, param: string): ModelSource {
  if (ABSOLUTE_PATH.test(text) && !text.includes("\0")) {
    return { kind: "folder", name: text.replace(/(?<=[^:\\/])[\\/]+$/, "") };
  }
  if (text.startsWith("s3://") && text.isWellFormed() && s3UrlSchema.safeParse(text).success) {
    const name = text.replace(/(?<!\/)\/+$/, "");
    return { kind: "s3", name, prefix: splitS3Url(name).key };
  }
  const { repository, revision = "main" } = HUB_NAME.exec(text)?.groups ?? {};
  if (!repository) {
    const message = `${JSON.stringify(text)} is not a model. Give a Hugging Face name ("org/name"), a folder's absolute path or s3://BUCKET/PREFIX.`;
    throw new RequestError("invalid_request", message, param);
  }
  return { kind: "hub", name: revision === "main" ? repository : text, repository, revision };
}
