import type { OptionsOf } from "../../../shared/schemas/verifiers/table.ts";

export type Limits = Pick<
  OptionsOf<"code">,
  "timeout_ms" | "total_timeout_ms" | "memory_mb" | "max_processes" | "max_output_bytes"
>;

/** `failed` is a wrong result, and `error` an exception or a crash. `exited` is an end before the test was over. */
export type Status = "passed" | "failed" | "error" | "exited" | "timeout" | "memory" | "output_limit" | "skipped";

export interface Outcome {
  status: Status;
  time_ms: number;
  message?: string;
}

/** Tests that call the program. */
export interface Assertions {
  /** A string is cut into tests at its statements. An item of a list is one test, unless it checks nothing. */
  tests: string | string[];
  entryPoint: string | undefined;
  /** The prompt's code, where it declares the entry point. Otherwise empty. */
  stub: string;
}

export interface AssertionRun {
  /** By the test's index. It has at least one that was not decided before. */
  outcomes: Map<number, Outcome>;
  /** What counts against `total_timeout_ms`. */
  chargedMs: number;
  /** What is billed, where that is more. */
  usedMs?: number | undefined;
}

/** `passed` here means only that the program ended well. */
export interface InputRun extends Outcome, Pick<AssertionRun, "chargedMs" | "usedMs"> {
  stdout: string;
}

/** How one language's programs are run. A fault of the tests' own is thrown as a broken reference. */
export interface Language {
  /** A line of source for each test, by which a user knows it. It does not depend on any program. */
  plan(assertions: Assertions, limits: Limits): Promise<string[]>;
  /** Runs the tests that are not `decided`, in order. It may stop after one that ends the program, and is then asked again. */
  runAssertions(program: string, assertions: Assertions, decided: number[], limits: Limits): Promise<AssertionRun>;
  runOnInput(program: string, input: string, limits: Limits): Promise<InputRun>;
}
