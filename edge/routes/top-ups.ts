import { z } from "zod";
import { RequestError } from "../../shared/errors.ts";
import {
  type EventReceipt,
  eventReceiptSchema,
  LANDING_PATH,
  type TopUp,
  type TopUpRequest,
  topUpRequestSchema,
  topUpSchema,
} from "../../shared/schemas/top-ups.ts";
import { OPERATOR } from "../env.ts";
import { startCheckout } from "../payments/checkout.ts";
import { creditPayment } from "../payments/credit-payment.ts";
import { stripeSettings } from "../payments/settings.ts";
import { signedEvent } from "../payments/signed-event.ts";
import type { AccountRoute, EdgeRoute, Route } from "./route.ts";

const createTopUpRoute: AccountRoute<TopUpRequest, TopUp> = {
  operation: "createTopUp",
  method: "post",
  path: "/v1/top-ups",
  summary: "Buy credit",
  description: "Answers with a page of Stripe Checkout. The credit is added when Stripe reports the payment.",
  access: "account",
  body: topUpRequestSchema,
  example: { amount_micros: 20_000_000 },
  answer: topUpSchema,
  errors: ["top_ups_unavailable", "stripe_unavailable"],
  async inAccount(request, context) {
    if (context.account !== OPERATOR) return startCheckout(request, context);
    throw new RequestError("forbidden", "The operator is never charged. Send the key of the account to top up.");
  },
};

const webhookRoute: EdgeRoute<EventReceipt> = {
  operation: "receiveStripeEvent",
  method: "post",
  path: "/stripe/webhook",
  summary: "Receive an event from Stripe",
  description: "It must carry `Stripe-Signature`. A payment is credited once, however often it is delivered.",
  access: "anyone",
  answer: eventReceiptSchema,
  errors: ["invalid_signature", "invalid_json", "payment_not_credited", "limit_exceeded", "top_ups_unavailable"],
  async atEdge(request, env, requestId) {
    const settings = stripeSettings(env);
    return creditPayment(await signedEvent(request, settings.webhookSecret), { env, settings, requestId });
  },
};

const landingRoute: EdgeRoute<string> = {
  operation: "thankPayer",
  method: "get",
  path: LANDING_PATH,
  summary: "Tell a payer what happens next",
  description: "A top-up with no `success_url` can end here. Opening it credits nothing.",
  access: "anyone",
  answer: z.string(),
  errors: [],
  atEdge: async () =>
    new Response("Thank you. Your credit is added as soon as Stripe confirms the payment. You can close this page."),
};

export const TOP_UP_ROUTES: Route[] = [createTopUpRoute, webhookRoute, landingRoute];
