import { RequestError } from "../../shared/errors.ts";
import { sha256 } from "../checkpoint/digest.ts";

/** The order of an object's keys does not count. */
export function fingerprintOf(settings: unknown): string {
  const sorted = (_: string, value: unknown): unknown =>
    typeof value === "object" && value && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return sha256(JSON.stringify(settings, sorted)).slice(0, 32);
}

export function refuseOtherFingerprint(fingerprint: string, expected: string | undefined): void {
  if (expected === undefined || expected === fingerprint) return;
  const message =
    `The scorer's fingerprint is ${fingerprint}, so its weights or options are not those expected. ` +
    "Restore them, or expect the new fingerprint.";
  throw new RequestError("fingerprint_mismatch", message, "expect_fingerprint");
}
