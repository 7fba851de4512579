import type { AccountRoute } from "../route.ts";

/** What every trainer's route has. */
export const FOR_TRAINERS = {
  method: "post",
  access: "account",
  scopes: ["score"],
  isScoring: true,
  isForTrainers: true,
} satisfies Partial<AccountRoute>;

export const HOW_TO_CALL =
  "The key may also be `?key=`, or the password of Basic auth. Unknown fields of the body are ignored.";
