import type { Session } from "../../shared/dashboard.ts";
import { RequestError } from "../../shared/errors.ts";
import { sha256 } from "../db/ids.ts";
import type { Env } from "../env.ts";

/**
 * Trades the code of the link that the launcher printed for the key of this run's session. A link stays in a terminal
 * and in a browser's history, so its code works once, and not for long.
 */
export async function redeemCode(code: string | undefined, env: Env): Promise<Session> {
  const { SESSION_KEY: key, SIGN_IN_CODE_SHA256: expected, SIGN_IN_EXPIRES_AT: expiresAt = "", BLOBS } = env;
  const isLive = code && key && (await sha256(code)) === expected && Date.now() < Date.parse(expiresAt);
  // Only one such write succeeds, even across a restart of the edge.
  if (isLive && (await BLOBS.put(`sign-ins/${expected}`, "", { onlyIf: { etagDoesNotMatch: "*" } }))) return { key };
  const message =
    "This link has been used or has expired. Sign in with a key, or start the platform again for a new link.";
  throw new RequestError("unauthorized", message);
}
