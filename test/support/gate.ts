import type { withKey } from "./customers.ts";
import type { startFakeEndpoints } from "./fake-endpoint.ts";

/** A remote verifier whose calls wait until a test lets them go. Each costs 10 micro-units by default. */
export async function gatedVerifier(
  fake: Awaited<ReturnType<typeof startFakeEndpoints>>,
  customer: ReturnType<typeof withKey>,
) {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  const endpoint = fake.serve(async ({ json }) => {
    await opened;
    return json.completion === "fail" ? { error: "No." } : { score: Math.random() };
  });
  const limits = { retries: 0, max_concurrency: 64, timeout_ms: 300_000 };
  await customer.ok("/v1/endpoints", { name: endpoint.name, url: endpoint.url, ...limits });
  const scorer = { type: "remote", endpoint: endpoint.name };
  return {
    endpoint,
    open,
    request: (...completions: string[]) => ({ scorer, groups: [{ prompt: "", completions }] }),
    trainerPath: `/slime/reward?scorer=${encodeURIComponent(JSON.stringify(scorer))}`,
    reached: (calls: number) => fake.until(() => endpoint.received.length >= calls),
  };
}
