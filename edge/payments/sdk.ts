import type Stripe from "stripe";
import type { StripeSettings } from "./settings.ts";

const TIMEOUT_MS = 20_000;

/** The SDK is large and most platforms never use it, so it is not run until it is needed. */
export async function loadSdk(): Promise<typeof Stripe> {
  return (await import("stripe")).default;
}

export async function stripeClient({ secretKey, apiUrl }: StripeSettings): Promise<Stripe> {
  const Sdk = await loadSdk();
  const isSecure = apiUrl.protocol === "https:";
  return new Sdk(secretKey, {
    protocol: isSecure ? "https" : "http",
    host: apiUrl.hostname,
    port: apiUrl.port || (isSecure ? 443 : 80),
    httpClient: Sdk.createFetchHttpClient(),
    timeout: TIMEOUT_MS,
    maxNetworkRetries: 1,
    telemetry: false,
  });
}
