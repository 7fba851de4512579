import { RequestError } from "../../shared/errors.ts";
import { webUrlSchema } from "../../shared/schemas/top-ups.ts";
import type { Env } from "../env.ts";

export interface StripeSettings {
  secretKey: string;
  webhookSecret: string;
  /** Whether the key moves real money. */
  isLive: boolean;
  currency: string;
  apiUrl: URL;
  successUrl: string | undefined;
}

type Variable = Extract<keyof Env, `STRIPE_${string}`>;

const BY_HAND = "The operator can add credit by hand, with POST /v1/accounts/{id}/credits";

/** It names the variable and never its value, which may be a secret in the wrong place. */
export function misconfigured(variable: Variable, problem: string): RequestError {
  const named = `REWARDLINE_${variable} (${variable} on Cloudflare)`;
  return new RequestError("top_ups_unavailable", `Top-ups are off: ${named} ${problem}. ${BY_HAND}, or mend that.`);
}

/** Throws unless all is in order. With a key alone, money would be taken and never credited. */
export function stripeSettings(env: Env): StripeSettings {
  const read = (variable: Variable): string | undefined => env[variable]?.trim() || undefined;
  const secretKey = read("STRIPE_SECRET_KEY");
  const webhookSecret = read("STRIPE_WEBHOOK_SECRET");
  if (!secretKey && !webhookSecret) {
    const variables = "REWARDLINE_STRIPE_SECRET_KEY and REWARDLINE_STRIPE_WEBHOOK_SECRET";
    const message = `This platform takes no payments. ${BY_HAND}, or set ${variables} (see docs/stripe.md).`;
    throw new RequestError("top_ups_unavailable", message);
  }
  if (!secretKey) throw misconfigured("STRIPE_SECRET_KEY", "is not set");
  if (!webhookSecret) throw misconfigured("STRIPE_WEBHOOK_SECRET", "is not set");

  const mode = /^[sr]k_(live|test)_\w+$/.exec(secretKey)?.[1];
  if (!mode) throw misconfigured("STRIPE_SECRET_KEY", "is neither a secret key nor a restricted key of Stripe's");
  if (!/^whsec_\S+$/.test(webhookSecret)) throw misconfigured("STRIPE_WEBHOOK_SECRET", "is not a signing secret");

  const currency = read("STRIPE_CURRENCY")?.toLowerCase() ?? "usd";
  if (!/^[a-z]{3}$/.test(currency)) throw misconfigured("STRIPE_CURRENCY", "is not a code of three letters");

  const address = read("STRIPE_API_URL") ?? "https://api.stripe.com";
  const apiUrl = webUrlSchema.safeParse(address).success && new URL(address);
  if (!apiUrl || apiUrl.href !== `${apiUrl.origin}/`) {
    throw misconfigured("STRIPE_API_URL", "is not an http or https URL of a host and port alone");
  }
  const successUrl = webUrlSchema.optional().safeParse(read("STRIPE_SUCCESS_URL"));
  if (!successUrl.success) throw misconfigured("STRIPE_SUCCESS_URL", "is not an http or https URL");

  return { secretKey, webhookSecret, isLive: mode === "live", currency, apiUrl, successUrl: successUrl.data };
}
