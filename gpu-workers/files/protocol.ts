import type { RequestErrorCode } from "../../shared/errors.ts";
import type { FileAnswers, FileCall, StreamCall } from "../../shared/file-protocol.ts";

/** The worker sends a call, and then "more" for each chunk that it has passed on. */
export type ToProcess = { call: FileCall | StreamCall; allowsPrivate: boolean } | "more";

/** A process also sends this every few seconds, to show that it is not stuck. */
export const ALIVE = "alive";

export type FromProcess =
  | { chunk: Uint8Array }
  | { answer: FileAnswers[keyof FileAnswers] | undefined }
  | { error: { code: RequestErrorCode; message: string; param: string | undefined } };
