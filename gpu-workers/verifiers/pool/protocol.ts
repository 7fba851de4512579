import type { RequestErrorCode, ResultErrorCode } from "../../../shared/errors.ts";
import type { Completion } from "../../../shared/schemas/group.ts";
import type { OptionsOf, VerifierType } from "../../../shared/schemas/verifiers/table.ts";
import type { Task } from "../verifier.ts";
import type { Vote } from "../votes.ts";

export type PooledType = Exclude<VerifierType, "field">;
export type PooledOptions = OptionsOf<PooledType>;

/** A verifier with one group's reference. A process keeps the last that it prepared. */
export interface Job {
  account: string;
  options: PooledOptions;
  task: Task;
}

export interface Requests {
  environment: { kind: "environment" };
  /** The job is left out when the process has it prepared. One message costs more than most checks do. */
  check: { kind: "check"; job: Job | undefined; completion: Completion };
}

export interface Replies {
  environment: string;
  check: Vote;
}

export type Request = Requests[keyof Requests];

export type Reply =
  | { done: Replies[keyof Replies]; isWorn: boolean }
  | { failed: { code: ResultErrorCode; message: string }; wasPreparing: boolean }
  | { refused: { code: RequestErrorCode; message: string; param: string | undefined } }
  | { crashed: string };

/**
 * The watchdog writes a letter to this descriptor: that it is alive, or why it is about to end the process.
 * The reason is a capital while the reference is being prepared.
 */
export const WATCHDOG_FD = 4;
export const SIGNS = { alive: ".", time: "t", memory: "m" } as const;

/** How much a process may grow during one check. */
export const CHECK_MEMORY_MIB = 1024;
/** A library's first use, which compiles much of it, is charged to a reference. So none gets less time than this. */
export const LEAST_PREPARE_MS = 2000;
