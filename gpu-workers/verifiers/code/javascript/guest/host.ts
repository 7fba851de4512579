// Everything in this folder runs inside QuickJS.
import type { Channel, Ending, GuestRequest, TestsRequest } from "../protocol.ts";

/** The parameter of the function that the host wraps around this bundle. */
declare const hostChannel: Channel<GuestRequest | TestsRequest>;

export const { parse, stringify } = JSON;

export function ask(subject: GuestRequest | TestsRequest, text = ""): string {
  return hostChannel(subject, text);
}

export function stop(ending: Ending): never {
  ask("stop", stringify(ending));
  throw new Error("The host did not stop the run.");
}

export function defineGlobals(values: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(values)) {
    Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
  }
}

/** Evaluates in the global scope, where nothing of this bundle can be seen. */
export function compile(source: string): (hooks: object) => Promise<unknown> {
  return new Function(`return ${source}`)();
}
