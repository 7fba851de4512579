import { printable } from "./table.ts";

/** A line on standard error. */
export function say(message: string): void {
  console.error(printable(message));
}
