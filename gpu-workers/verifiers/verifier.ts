import type { z } from "zod";
import type { Turn } from "../../shared/conversation/turns.ts";
import { messageOf, ResultError } from "../../shared/errors.ts";
import { parseJson } from "../../shared/json.ts";
import type { Group } from "../../shared/schemas/group.ts";
import { validate } from "../../shared/schemas/validate.ts";
import type { OptionsOf, VerifierType } from "../../shared/schemas/verifiers/table.ts";
import { TOOLRL_LOWEST } from "../../shared/schemas/verifiers/tool-calls.ts";

/** What the completions of one group are checked against. */
export type Task = Pick<Group, "prompt" | "reference" | "tools">;

/** A completion, as verifiers read it. */
export interface Answer {
  /** The assistant's last message, without its reasoning. */
  text: string;
  /** All the assistant's turns, without their reasoning. `written` is a turn's text with it. */
  turns: (Turn & { written: string })[];
  /** Generation stopped at its length limit. */
  isCutOff: boolean;
}

export interface Verdict {
  score: number;
  passed: boolean;
  /** `answer` is what was extracted, or null. `reason` says why it did not pass. */
  details: { answer: unknown; reason?: string } & Record<string, unknown>;
}

/** Equivalent answers have the same key. A completion with no answer has none. */
export interface Ballot {
  key: string | undefined;
  details: Verdict["details"];
}

export interface Checker {
  check(answer: Answer): Verdict | Ballot | Promise<Verdict | Ballot>;
}

/** What a verifier can ask of the process that it runs in. */
export interface Host {
  /** Gives the running check this much CPU time from now, in place of what it had left. */
  renewDeadline(ms: number): void;
  /** The interpreter that the operator chose. */
  python: string;
  /** Whatever outlives a checker is kept under this, or its speed would tell one account what another has sent. */
  account: string;
}

/**
 * Does all the work that depends on the reference alone, so that an overrun here is the reference's fault, and one in
 * `check` the completion's. With the option `vote`, `check` gives ballots.
 */
export type Prepare<Type extends VerifierType> = (
  options: OptionsOf<Type>,
  task: Task,
  host: Host,
) => Checker | Promise<Checker>;

/** The score of a completion with no answer, or whose check overran. */
export function lowestScoreOf(options: OptionsOf<VerifierType>): number {
  return options.type === "tool_calls" && options.match === "toolrl" ? TOOLRL_LOWEST : 0;
}

export function brokenReference(problem: string): ResultError {
  return new ResultError("invalid_reference", problem);
}

/** Reads a reference that is an object, also when a dataset holds it as a JSON string. */
export function readReference<Schema extends z.ZodType>(
  schema: Schema,
  reference: unknown,
  form: string,
): z.output<Schema> {
  try {
    return validate(schema, typeof reference === "string" ? parseJson(reference) : reference);
  } catch (error) {
    throw brokenReference(`The reference must be ${form}. ${reference == null ? "There is none." : messageOf(error)}`);
  }
}

/** Users' text in `details` is cut, so that a result stays small whatever the completion's size. */
export function excerpt(text: string, characters = 500): string {
  return text.length > characters ? `${text.slice(0, characters).toWellFormed()}…` : text;
}
