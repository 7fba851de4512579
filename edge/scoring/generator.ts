import { priced } from "../../shared/money/pricing.ts";
import { countCompletions } from "../../shared/schemas/group.ts";
import type { Generator } from "../../shared/schemas/search-requests.ts";
import type { AccountContext } from "../account/context.ts";
import type { Plan } from "./plan.ts";

/**
 * Generating is held and charged as scoring is. A group's completions are placeholders, one for each call, and its
 * `metadata.calls` is how many calls its prompt has had before.
 */
export async function planGenerator(
  generator: Generator,
  wants_logprobs: boolean,
  context: AccountContext,
): Promise<Plan> {
  const endpoint = await context.endpoints.open(generator.endpoint, "generator");
  const { prices } = await context.prices.current();
  const useOf = (endpoint_calls: number): ReturnType<typeof priced> => priced({ endpoint_calls }, prices);
  const { seed } = generator;
  return {
    definition: "generator",
    needsWholeGroups: false,
    mostPicos: ({ completions }) => useOf(completions.length).picos,
    quote: async (groups) => useOf(countCompletions(groups)),
    async run(groups, work) {
      const prompts = groups.map(({ prompt, tools, completions, metadata }) => {
        const seeds = completions.map((_, call) => (seed == null ? null : seed + Number(metadata?.calls) + call));
        return { prompt, tools, seeds };
      });
      const { results } = await work.call({ type: "generate", endpoint, generator, wants_logprobs, prompts });
      return {
        scorer: { name: "generator", fingerprint: "", endpoint: endpoint.name, url: endpoint.url, options: {} },
        results,
        uses: results.map((own) => own.map(() => useOf(1))),
      };
    },
  };
}
