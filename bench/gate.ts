import assert from "node:assert";
import type { Scorer } from "../cli/client/index.ts";
import { serve } from "./server.ts";
import { median, type Table } from "./table.ts";
import { groupMaker, WORKLOADS } from "./workloads.ts";

/** One completion in this many is right. Over as many groups, each length takes its turn. */
const ONE_IN = 4;

/** A reward model on every completion, and behind a `math` gate that stops three in four. */
export async function measureGate(checkpoint: string, threads: number, runs: number): Promise<Table> {
  const makeGroup = groupMaker(checkpoint);
  const server = await serve(["--threads", `${threads}`]);
  const recipe = (formula: string): Scorer => ({
    type: "recipe",
    components: { correct: "math", quality: checkpoint },
    formula,
  });
  const ways = { ungated: recipe("correct * sigmoid(quality)"), gated: recipe("correct > 0 ? sigmoid(quality) : 0") };

  async function measure(scorer: Scorer): Promise<number[]> {
    const groups = Array.from({ length: ONE_IN }, (_, turn) => {
      const { prompt, completions } = makeGroup(WORKLOADS.B);
      return {
        prompt,
        reference: turn,
        completions: completions.map((text, index) => `${text}\n\\boxed{${index % ONE_IN}}`),
      };
    });
    const startedAt = performance.now();
    const { usage, groups: scored } = await server.client.score({ scorer, groups });
    const seconds = (performance.now() - startedAt) / 1000;
    const results = scored.flatMap((group) => group.results);
    assert.equal(results.filter(({ score }) => score).length * ONE_IN, results.length);
    return [usage.input_tokens - usage.cached_tokens - ONE_IN * WORKLOADS.B.prompt, seconds];
  }

  try {
    await measure(ways.gated);
    const measured = Object.keys(ways).map((): number[][] => []);
    for (let run = 0; run < runs; run++) {
      for (const [index, scorer] of Object.values(ways).entries()) measured[index]?.push(await measure(scorer));
    }
    const medians = measured.map((all) =>
      [0, 1].map((figure) => median(all.map((each) => each[figure] ?? Number.NaN))),
    );
    const rows = Object.keys(ways).map((name, way) => [
      name,
      ...(medians[way] ?? []).flatMap((value, figure) => [
        value.toFixed(figure),
        `${((100 * value) / (medians[0]?.[figure] ?? Number.NaN)).toFixed(0)}%`,
      ]),
    ]);
    return [["Recipe", "Model tokens beyond the prompts", "Of ungated", "Seconds", "Of ungated"], ...rows];
  } finally {
    await server.stop();
  }
}
