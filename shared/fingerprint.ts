import { RequestError } from "./errors.ts";

/** The order of an object's keys does not count. */
export async function fingerprintOf(settings: unknown): Promise<string> {
  const sorted = (_: string, value: unknown): unknown =>
    typeof value === "object" && value && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(settings, sorted)));
  return Array.from(new Uint8Array(hash, 0, 16), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function refuseOtherFingerprint(fingerprint: string, expected: string | undefined): void {
  if (expected === undefined || expected === fingerprint) return;
  const message =
    `The scorer's fingerprint is ${fingerprint}, so its weights or options are not those expected. ` +
    "Restore them, or expect the new fingerprint.";
  throw new RequestError("fingerprint_mismatch", message, "expect_fingerprint");
}
