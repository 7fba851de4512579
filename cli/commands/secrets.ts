import { addAbortSignal } from "node:stream";
import { text } from "node:stream/consumers";

export interface SecretFlags {
  secretEnv?: string;
  secretStdin?: boolean;
}

/** An argument would show in the shell's history and in the list of processes. */
export async function readSecret(flags: SecretFlags, signal: AbortSignal): Promise<string | undefined> {
  if (!flags.secretStdin) return secretIn(flags.secretEnv, "--secret-env");
  const given = (await text(addAbortSignal(signal, process.stdin))).trim();
  if (!given) throw new Error("Standard input held no secret.");
  return given;
}

export function secretIn(variable: string | undefined, flag: string): string | undefined {
  if (variable === undefined) return undefined;
  const given = process.env[variable]?.trim();
  // The name is not repeated, since it may be the secret itself by mistake.
  if (!given) throw new Error(`${flag} takes the name of a variable that is set.`);
  return given;
}
