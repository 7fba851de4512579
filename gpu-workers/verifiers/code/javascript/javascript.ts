import type { Host } from "../../verifier.ts";
import type { Language } from "../language.ts";

export function language(_: Host): Language {
  throw new Error("unwritten");
}
