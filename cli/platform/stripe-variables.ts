const NAMES = ["SECRET_KEY", "WEBHOOK_SECRET", "CURRENCY", "SUCCESS_URL", "API_URL"] as const;
/** A plain STRIPE_SECRET_KEY may be there for another program, and must not turn payments on. */
export const STRIPE_PREFIX = "REWARDLINE_STRIPE_";

export type StripeBindings = Partial<Record<`STRIPE_${(typeof NAMES)[number]}`, string>>;

/** The edge's settings for Stripe, which the edge itself checks. */
export function stripeBindings(): StripeBindings {
  const bindings: StripeBindings = {};
  for (const name of NAMES) {
    const value = process.env[STRIPE_PREFIX + name]?.trim();
    if (value) bindings[`STRIPE_${name}`] = value;
  }
  return bindings;
}
