import type Stripe from "stripe";
import { RequestError } from "../../shared/errors.ts";
import { parseJson } from "../../shared/json.ts";
import { formatBytes, MIB } from "../../shared/limits.ts";
import { loadSdk } from "./sdk.ts";

/** Anyone can send a body here. A session's event has a few kilobytes. */
const MAX_EVENT_BYTES = MIB;
const TOLERANCE_SECONDS = 300;

/** The request's event, if Stripe signed it lately. */
export async function signedEvent(request: Request, secret: string): Promise<Stripe.Event> {
  const body = await boundedBody(request);
  const header = request.headers.get("stripe-signature") ?? "";
  const Sdk = await loadSdk();
  // The SDK's constructEventAsync throws for a well-signed thin event, which is only one more to ignore.
  const isSigned = await Sdk.webhooks.signature
    ?.verifyHeaderAsync(body, header, secret, TOLERANCE_SECONDS, Sdk.createSubtleCryptoProvider())
    // Its message can give the secret's length and last characters.
    .catch(() => false);
  if (!isSigned) {
    const cause = `Stripe-Signature is missing, wrong or over ${TOLERANCE_SECONDS} seconds old`;
    throw new RequestError("invalid_signature", `${cause}. Check the webhook's signing secret, and the clock.`);
  }
  return parseJson(body) as Stripe.Event;
}

async function boundedBody({ body }: Request): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  // The stream stays open, so that the rest can be discarded and the sender sees the refusal.
  for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
    bytes += chunk.length;
    if (bytes > MAX_EVENT_BYTES) {
      const message = `An event can have ${formatBytes(MAX_EVENT_BYTES)}. Send only those of Checkout Sessions here.`;
      throw new RequestError("limit_exceeded", message);
    }
    chunks.push(chunk);
  }
  return new Blob(chunks).text();
}
