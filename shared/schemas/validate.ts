import type { z } from "zod";
import { RequestError } from "../errors.ts";

type Issue = z.core.$ZodIssue;

/** Checks a value against a wire schema, and refuses it with the path of its first fault. */
export function validate<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const parsed = schema.safeParse(value, { reportInput: true });
  if (parsed.success) return parsed.data;
  const { issues } = parsed.error;
  const { path, problem } = explain(issues, []);
  const param = path.map((key, index) => (typeof key === "number" ? `[${key}]` : `${index ? "." : ""}${String(key)}`));
  const name = param.join("").slice(0, 200);
  throw new RequestError("invalid_request", `${name || "The value"}: ${problem}.`, name || undefined);
}

function explain(issues: Issue[], parent: PropertyKey[]): { path: PropertyKey[]; problem: string } {
  // A mistyped field is also a missing one, and the mistyped name says more.
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  const path = [...parent, ...(issue?.path ?? [])];
  if (issue?.code === "unrecognized_keys") {
    return { path: [...path, issue.keys[0] ?? ""], problem: "this field is unknown; check its spelling or remove it" };
  }
  if (issue?.input === undefined) return { path, problem: "this field is required" };
  if (issue.code === "invalid_union" && issue.errors.length > 0) {
    const expected = issue.errors.map(([first]) => expectedType(first));
    const fitting = issue.errors.filter((_, index) => expected[index] === undefined);
    if (fitting.length === 0) return { path, problem: `expected ${expected.join(" or ")}` };
    const isObject = typeof issue.input === "object";
    return explain((isObject ? fitting.at(-1) : fitting[0]) ?? [], path);
  }
  return { path, problem: issue.message.replace(/^Invalid (input|option): /, "") };
}

/** The type that a branch of a union wanted, if the value is not even of that type. */
function expectedType(issue: Issue | undefined): string | undefined {
  return issue?.code === "invalid_type" && issue.path.length === 0 ? issue.expected : undefined;
}
