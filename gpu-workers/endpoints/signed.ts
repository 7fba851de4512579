import { createHmac, randomUUID } from "node:crypto";
import type { EndpointCaller } from "./caller.ts";

const PREFIX = "whsec_";

/**
 * Posts JSON to the endpoint's URL, signed as Standard Webhooks specifies if it has a secret. Retries keep the id,
 * so that a receiver can tell them from new messages.
 */
export function postSigned(caller: EndpointCaller, json: unknown, id = `msg_${randomUUID()}`): Promise<string> {
  const { url, secret } = caller.endpoint;
  function headers(body: string): Record<string, string> {
    const timestamp = `${Math.floor(Date.now() / 1000)}`;
    const unsigned = { "webhook-id": id, "webhook-timestamp": timestamp };
    if (!secret) return unsigned;
    const key = secret.startsWith(PREFIX) ? Buffer.from(secret.slice(PREFIX.length), "base64") : secret;
    const signature = createHmac("sha256", key).update(`${id}.${timestamp}.`).update(body).digest("base64");
    return { ...unsigned, "webhook-signature": `v1,${signature}` };
  }
  return caller.post({ url: new URL(url), json, headers });
}
