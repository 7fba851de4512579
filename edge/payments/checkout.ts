import type Stripe from "stripe";
import { RequestError } from "../../shared/errors.ts";
import { logEvent } from "../../shared/log.ts";
import { LANDING_PATH, type TopUp, type TopUpRequest } from "../../shared/schemas/top-ups.ts";
import type { AccountContext } from "../account/context.ts";
import { toStripeAmount } from "./currencies.ts";
import { stripeClient } from "./sdk.ts";
import { misconfigured, stripeSettings } from "./settings.ts";

/** The key in a session's metadata. An account's id is random, so it also tells one platform from another. */
export const ACCOUNT_FIELD = "rewardline_account";

/** Makes a Checkout Session. Nothing is stored: the session itself says whom to credit. */
export async function startCheckout(request: TopUpRequest, context: AccountContext): Promise<TopUp> {
  const { env, account, claim, caller } = context;
  const settings = stripeSettings(env);
  const { currency } = settings;
  const { amount_micros, cancel_url } = request;
  const unit_amount = toStripeAmount(amount_micros, currency);
  const success_url = request.success_url ?? settings.successUrl ?? context.origin + LANDING_PATH;
  const metadata = { [ACCOUNT_FIELD]: account };
  const wanted: Stripe.Checkout.SessionCreateParams = {
    mode: "payment",
    line_items: [{ quantity: 1, price_data: { currency, unit_amount, product_data: { name: "Rewardline credit" } } }],
    metadata,
    // A refund or a dispute leads to the payment, and not to its session.
    payment_intent_data: { metadata },
    success_url,
    ...(cancel_url && { cancel_url }),
  };
  // A retry whose first answer was not kept gets the same session.
  const options = claim ? { idempotencyKey: `rewardline-${claim.id}${claim.requestHash}` } : {};

  const stripe = await stripeClient(settings);
  const { id, url, expires_at } = await stripe.checkout.sessions.create(wanted, options).catch((error: unknown) => {
    throw error instanceof stripe.errors.StripeError ? refusalOf(error, request, caller.requestId) : error;
  });
  if (!url) throw new RangeError("Stripe made a hosted session with no URL.");
  return { id, url, amount_micros, currency, expires_at: new Date(expires_at * 1000).toISOString() };
}

/** Stripe's words reach the caller only where they are about the caller's own fields. */
function refusalOf(error: Stripe.errors.StripeError, request: TopUpRequest, requestId: string): RequestError {
  const { type, statusCode, code, param = "" } = error;
  const isInvalid = type === "StripeInvalidRequestError";
  // Its other errors may quote part of the key, in any form.
  const words = isInvalid ? error.message.replace(/\b[sr]k_\S+/g, "[key]").slice(0, 500) : "";
  const isOfAmount = code === "amount_too_small" || code === "amount_too_large" || param.includes("unit_amount");
  const urlField = (["success_url", "cancel_url"] as const).find((name) => name === param && request[name]);
  const field = isOfAmount ? "amount_micros" : urlField;
  if (isInvalid && field) return new RequestError("invalid_request", `${field}: Stripe refused it. ${words}`, field);
  if (type === "StripeIdempotencyError") {
    const message = "Stripe has had this Idempotency-Key with other settings. Send the request under a new one.";
    return new RequestError("idempotency_conflict", message);
  }

  const reason = [type, statusCode, code, error.requestId, words].filter(Boolean).join(" ");
  logEvent("error", "checkout_failed", { request_id: requestId, reason });
  if (statusCode === 401) return misconfigured("STRIPE_SECRET_KEY", "was refused by Stripe");
  if (statusCode === 403) return misconfigured("STRIPE_SECRET_KEY", "lacks the permission to write Checkout Sessions");
  if (isInvalid) {
    const message =
      "Stripe refused this platform's settings. Give the operator the request id: the log has the reason.";
    return new RequestError("top_ups_unavailable", message);
  }
  return new RequestError("stripe_unavailable", "Stripe is busy or cannot be reached. Nothing was charged. Retry.");
}
