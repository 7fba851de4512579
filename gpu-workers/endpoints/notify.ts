import { ResultError } from "../../shared/errors.ts";
import type { Answers, NotifyCall } from "../../shared/worker-protocol.ts";
import type { Endpoints } from "./endpoints.ts";
import { postSigned } from "./signed.ts";

export async function notify(
  { endpoint, id, event }: NotifyCall,
  endpoints: Endpoints,
  signal: AbortSignal,
): Promise<Answers["notify"]> {
  try {
    await endpoints.withCaller(endpoint, signal, (caller) => postSigned(caller, event, id));
    return { failure: null };
  } catch (error) {
    if (error instanceof ResultError) return { failure: error.message };
    throw error;
  }
}
