import { createHash, randomBytes } from "node:crypto";
import { DASHBOARD_PATH } from "../../shared/dashboard.ts";
import { newKey } from "./data-folder.ts";

const LIFETIME_MS = 3_600_000;

export type SignInBindings = Record<"SESSION_KEY" | "SIGN_IN_CODE_SHA256" | "SIGN_IN_EXPIRES_AT", string>;

/**
 * A path that opens the dashboard as the operator, and what the edge needs to honour it. The operator's own key has no
 * part in it. The code is in the fragment, which a browser puts in no request.
 */
export function newSignInLink(now = Date.now()): { path: string; bindings: SignInBindings } {
  const code = randomBytes(16).toString("hex");
  const bindings = {
    SESSION_KEY: newKey(),
    SIGN_IN_CODE_SHA256: createHash("sha256").update(code).digest("hex"),
    SIGN_IN_EXPIRES_AT: new Date(now + LIFETIME_MS).toISOString(),
  };
  return { path: `${DASHBOARD_PATH}#code=${code}`, bindings };
}
