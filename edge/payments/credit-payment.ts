import type Stripe from "stripe";
import { RequestError } from "../../shared/errors.ts";
import { logEvent } from "../../shared/log.ts";
import type { EventReceipt } from "../../shared/schemas/top-ups.ts";
import { AccountRecord } from "../account/account-record.ts";
import { type Env, OPERATOR } from "../env.ts";
import { LedgerStore } from "../ledger/ledger-store.ts";
import { ACCOUNT_FIELD } from "./checkout.ts";
import { fromStripeAmount } from "./currencies.ts";
import type { StripeSettings } from "./settings.ts";

const ignored = (reason: string): EventReceipt => ({ credited: false, reason });

/**
 * Credits the payment that an event reports, if it is for this platform. A paid session stays paid and has one
 * reference, so neither the number of deliveries nor their order matters. Stripe sends again whatever this throws on.
 */
export async function creditPayment(
  event: Stripe.Event,
  { env, settings, requestId }: { env: Env; settings: StripeSettings; requestId: string },
): Promise<EventReceipt> {
  if (event.type !== "checkout.session.completed" && event.type !== "checkout.session.async_payment_succeeded") {
    return ignored("This type of event reports no top-up.");
  }
  const session = event.data.object;
  const account = session.metadata?.[ACCOUNT_FIELD];
  // A connected account writes its own metadata, and keeps the money.
  const isTopUp = account && account !== OPERATOR && session.mode === "payment" && !event.account;
  if (!isTopUp || !(await new AccountRecord(env.DB, account).exists())) {
    return ignored("This platform did not make the session.");
  }
  if (event.livemode !== settings.isLive) return ignored("The event and the platform's key are of different modes.");
  if (session.payment_status !== "paid") return ignored("The session is not paid.");

  const reference = `stripe:${session.id}`;
  // The operator may have entered it by hand, with an amount of their own.
  const earlier = await new LedgerStore(env.DB, account).byReference(reference);
  if (earlier?.kind === "credit") return { credited: true };

  const { currency, payment_intent: payment } = session;
  // Tax that is added buys no credit, and nor does a discount.
  const amount = Math.min(session.amount_total ?? 0, session.amount_subtotal ?? 0);
  if (currency !== settings.currency || amount <= 0) {
    const cause = `${session.id} is paid, but has no amount in ${settings.currency}`;
    const message = `${cause}. Credit ${account} by hand, with the reference ${reference}.`;
    logEvent("error", "payment_not_credited", { request_id: requestId, message });
    throw new RequestError("payment_not_credited", message);
  }
  const note = typeof payment === "string" ? `Stripe payment ${payment}` : "Stripe payment";
  const order = { amount_micros: fromStripeAmount(amount, currency), reference, note, requestId };
  const entry = await env.ACCOUNTS.getByName(account).credit(account, order);
  return entry ? { credited: true } : ignored("This platform did not make the session.");
}
