import type { z } from "zod";
import { RequestError } from "../../shared/errors.ts";

/** Refuses a checkpoint. `reason` names the part that cannot be run; the caller adds the model's name. */
export function unsupported(reason: string): RequestError {
  return new RequestError("model_unsupported", reason);
}

/** Refuses a checkpoint that a description could make readable. */
export function undescribed(reason: string): RequestError {
  const remedy = 'put a rewardline.json in its folder, or run "rewardline models pull MODEL --description FILE"';
  return unsupported(`${reason}. If it has a head or format of its own, describe it: ${remedy}`);
}

/** Reads part of a checkpoint's `file` by a schema, and refuses the first setting that does not fit it. */
export function readSettings<Schema extends z.ZodType>(schema: Schema, value: unknown, file: string): z.output<Schema> {
  const parsed = schema.safeParse(value, { reportInput: true });
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const found = issue?.input === undefined ? "missing" : JSON.stringify(issue.input).slice(0, 200);
  throw unsupported(`${issue?.path.join(".") || "the content"} in ${file} is ${found} (${issue?.message})`);
}
