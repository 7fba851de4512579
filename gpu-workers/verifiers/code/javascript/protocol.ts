// What the host and the two guests say to each other. Only text crosses, so a guest never holds an object of the host.
import type { Status } from "../language.ts";

export type Channel<Subject extends string> = (subject: Subject, text: string) => string;

/** What any guest may ask. `peer` is passed on to the other guest, unread. */
export type GuestRequest = "stdout" | "stderr" | "elapsed" | "slept" | "locale" | "peer" | "stop";
/** What only the tests are heard on. */
export type TestsRequest = "begin" | "end" | "report" | "touch" | "exit";
export type HostRequest = "start" | "names" | "peer" | "due" | "fire" | "isOver" | "finish";

export interface Ending {
  status: Status;
  message?: string;
}

export interface ProgramStart {
  /** A function that takes the hooks and gives a promise. */
  source: string;
  input: string;
  isMain: boolean;
  entryPoint?: string;
}

export interface TestsStart {
  /** A function that takes the hooks and gives a promise. */
  source: string;
  /** The names that the tests use and the program has. */
  names: string[];
  entryPoint: string | undefined;
  decided: number[];
}

/** The name by which rewritten source calls its guest's hooks. */
export const HOOKS = "$rewardline";
