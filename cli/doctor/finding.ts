import { messageOf } from "../../shared/errors.ts";

/** A `fault` stops Rewardline from working as it is set up. A `note` stops only a feature that may not be wanted. */
export type Status = "ok" | "note" | "fault";

export interface Finding {
  check: string;
  status: Status;
  /** For a note or a fault, the cause and the remedy. */
  detail: string;
}

/** An error of `look` is a finding too, so that one check's failure hides no other's. */
export async function examine(
  check: string,
  look: () => Promise<string | Omit<Finding, "check">>,
  onError: Status = "fault",
): Promise<Finding> {
  try {
    const found = await look();
    return typeof found === "string" ? { check, status: "ok", detail: found } : { check, ...found };
  } catch (error) {
    return { check, status: onError, detail: messageOf(error) };
  }
}
