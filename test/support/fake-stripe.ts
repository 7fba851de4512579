import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export const SECRET_KEY = "sk_test_madeUpKeyQ7Zx";
export const WEBHOOK_SECRET = "whsec_madeUpSecretW9Yv";

export type FakeSession = ReturnType<typeof sessionOf>;
type Fields = Record<string, string>;
type Reply = { status: number; body: unknown } | "hang up";

const AMOUNT = "line_items[0][price_data][unit_amount]";
const newId = (prefix: string) => `${prefix}_${randomUUID().replaceAll("-", "")}`;
export const nowInSeconds = () => Math.floor(Date.now() / 1000);

function sessionOf(fields: Fields, livemode: boolean) {
  const id = newId(livemode ? "cs_live" : "cs_test");
  const amount = Number(fields[AMOUNT]) * Number(fields["line_items[0][quantity]"]);
  const metadata = Object.entries(fields).flatMap(([name, value]) =>
    name.startsWith("metadata[") ? [[name.slice("metadata[".length, -1), value]] : [],
  );
  return {
    id,
    object: "checkout.session",
    mode: fields.mode,
    livemode,
    payment_status: "unpaid",
    payment_intent: newId("pi"),
    currency: fields["line_items[0][price_data][currency]"],
    amount_subtotal: amount,
    amount_total: amount,
    metadata: Object.fromEntries(metadata) as Fields | null,
    url: `https://checkout.invalid/pay/${id}`,
    expires_at: nowInSeconds() + 86_400,
  };
}

export function stripeError(status: number, message: string, rest: Fields = {}): Reply {
  return { status, body: { error: { type: "invalid_request_error", message, ...rest } } };
}

/** Stripe's route that makes Checkout Sessions, on loopback. Its limits on an amount are those of dollars. */
export async function startFakeStripe() {
  const requests: { path: string | undefined; headers: IncomingHttpHeaders; fields: Fields }[] = [];
  const sessions = new Map<string, FakeSession>();
  const byIdempotencyKey = new Map<unknown, FakeSession>();
  /** Each takes the place of one reply, after the request has had its effect. */
  const nextReplies: Reply[] = [];

  function create(headers: IncomingHttpHeaders, fields: Fields): Reply {
    if (Number(fields[AMOUNT]) < 50) {
      return stripeError(400, "The total must be at least $0.50 usd", { code: "amount_too_small" });
    }
    if (Number(fields[AMOUNT]) > 99_999_999) {
      return stripeError(400, "The total must be no more than $999,999.99 usd", { code: "amount_too_large" });
    }
    const key = headers["idempotency-key"] ?? randomUUID();
    const session = byIdempotencyKey.get(key) ?? sessionOf(fields, `${headers.authorization}`.includes("_live_"));
    byIdempotencyKey.set(key, session);
    sessions.set(session.id, session);
    return { status: 200, body: session };
  }

  const server = createServer(async (request, response) => {
    const { method, url: path, headers } = request;
    const fields = Object.fromEntries(new URLSearchParams(await text(request)));
    requests.push({ path, headers, fields });
    const isKnown = method === "POST" && path === "/v1/checkout/sessions";
    const own = isKnown ? create(headers, fields) : stripeError(404, "Unrecognized request URL");
    const reply = nextReplies.shift() ?? own;
    if (reply === "hang up") return void response.destroy();
    response.writeHead(reply.status, { "content-type": "application/json", "request-id": newId("req") });
    response.end(JSON.stringify(reply.body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    requests,
    sessions,
    nextReplies,
    /** What turns top-ups on in `rewardline serve`, against this server. */
    variables: {
      REWARDLINE_STRIPE_SECRET_KEY: SECRET_KEY,
      REWARDLINE_STRIPE_WEBHOOK_SECRET: WEBHOOK_SECRET,
      REWARDLINE_STRIPE_API_URL: url,
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

/** The body of an event, indented as Stripe's are, so that a signature over parsed JSON would not match. */
export function eventOf(session: FakeSession, type = "checkout.session.completed", rest = {}): string {
  const event = { id: newId("evt"), object: "event", type, livemode: session.livemode, data: { object: session } };
  return JSON.stringify({ ...event, ...rest }, null, 2);
}

export function signatureOf(body: string, { secret = WEBHOOK_SECRET, seconds = nowInSeconds() } = {}): string {
  return `t=${seconds},v1=${createHmac("sha256", secret).update(`${seconds}.${body}`).digest("hex")}`;
}

export async function deliver(platformUrl: string, body: string, signature: string | null = signatureOf(body)) {
  const headers = signature === null ? undefined : { "stripe-signature": signature };
  const response = await fetch(`${platformUrl}/stripe/webhook`, { method: "POST", headers, body });
  return { status: response.status, body: await response.json() };
}
