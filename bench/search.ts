// Prints the tables in docs/search-policies.md. The runs are seeded, count cost and time nothing.
import { join } from "node:path";
import { Command, Option } from "commander";
import { type Comparison, compare } from "../cli/replay/compare.ts";
import { seededRandom } from "../cli/replay/random.ts";
import { readRecording } from "../cli/replay/record.ts";
import {
  historyOf,
  isSolvable,
  play,
  playAll,
  type Recorded,
  runFor,
  shuffled,
  type Trial,
  trialOf,
} from "../cli/replay/trials.ts";
import type { Costs, Policy } from "../shared/schemas/search-policies.ts";
import { Allocation } from "../shared/search/allocation.ts";
import { fitCurve } from "../shared/search/curve.ts";
import { DEFAULT_POLICY } from "../shared/search/run.ts";
import { formatNumber, formatPercent } from "../shared/views/format.ts";
import {
  gaussian,
  historiesOf,
  INSTANCES,
  type Instance,
  meanCost,
  mixOf,
  optimumOf,
  poolOf,
} from "./search/instances.ts";
import { markdown, median, type Table } from "./table.ts";

const SETS: [folder: string, scores?: string][] = [
  ["bon-math-qwen-n8", "pred_score"],
  ["bon-math-llama8b-n16"],
  ["bon-math-beam-prm-n16", "agg_scores"],
  ["bon-math-replay-n256", "agg_scores"],
  ...["oasst-rm", "grm_gemma", "internlm2", "ArmoRM", "skywork_llama3"].map((model): [string, string] => [
    "bon-rewardmath-replay-n10",
    `rm_scores.${model}`,
  ]),
];
const COSTS = { draw: 1, verify: 10 };
const TARGET = 0.95;
/** Relative. `balanced` is measured closer, since its worst case lies at its bound. */
const ERROR = 0.02;
const SEARCHES = 4000;

const PARTS = { instances, mix, recorded, allocation };
const command = new Command("npm run bench:search --")
  .argument("[data]", "the folder of data sets, each a folder with rows.jsonl. Without it, only simulations run")
  .addOption(new Option("--only <parts...>", "run some parts only").choices(Object.keys(PARTS)))
  .parse();
const [data] = command.args;

function instances(): Table {
  const random = seededRandom(1);
  const rulesOf = (instance: Instance, costs: Costs): Record<string, Parameters<typeof meanCost>[1]> => {
    const fit = fitCurve(historiesOf(instance, costs, 200, random));
    return {
      balanced: { policy: { type: "balanced" }, costs },
      learned: { policy: { type: "learned", curve: "curve" in fit ? fit.curve : null }, costs },
      adap: { policy: { type: "adap" }, costs },
      "adap, no early stop": { policy: { type: "adap", early_stop: false }, costs, parallel: Infinity },
      "verify every draw": { policy: { type: "balanced" }, costs: { draw: 1, verify: 1 }, paid: costs },
    };
  };
  const columns = new Map<string, string[]>();
  const ratios = [1, 10, 100];
  for (const verify of ratios) {
    const costs = { draw: 1, verify };
    const overOptimum = new Map<string, number[]>();
    for (const instance of INSTANCES) {
      for (const [name, rules] of Object.entries(rulesOf(instance, costs))) {
        const ratio =
          meanCost(instance, rules, name === "balanced" ? ERROR / 3 : ERROR, random) / optimumOf(instance, costs);
        overOptimum.set(name, [...(overOptimum.get(name) ?? []), ratio]);
      }
    }
    for (const [name, all] of overOptimum) {
      columns.set(name, [...(columns.get(name) ?? []), `${median(all).toFixed(2)} (${Math.max(...all).toFixed(2)})`]);
    }
  }
  return [
    ["Policy", ...ratios.map((ratio) => `1 : ${ratio}`)],
    ...[...columns].map(([name, cells]) => [name, ...cells]),
  ];
}

async function mix(): Promise<Table> {
  const pools = mixOf(200, seededRandom(2));
  const { policies } = await compare(pools, { costs: COSTS, target: TARGET, shuffles: 1, seed: 3 });
  const rows = policies.map(({ name, at_target: { cost, max_cost, draws, verifications }, at_end }) => [
    name,
    formatNumber(cost),
    draws ? `draw ${draws}, verify ${verifications}` : `max_cost ${max_cost}`,
    formatNumber(at_end.cost),
  ]);
  return [["Policy", "Cost at 95%", "With", "Cost to solve all"], ...rows];
}

async function recordedSets(): Promise<{ name: string; prompts: Recorded[][] }[]> {
  const read = async ([folder, scores]: (typeof SETS)[number]) => {
    const path = join(data ?? "", folder, "rows.jsonl");
    const { prompts } = await readRecording(path, { scores }, () => {}, new AbortController().signal);
    return { name: `\`${folder}\`${scores?.replace(/^[^.]*\.?/, " ").trimEnd() ?? ""}`, prompts };
  };
  return data === undefined ? [] : Promise.all(SETS.map(read));
}

function costCells({ policies }: Comparison): string[] {
  const costs = policies.map(({ at_target }) => formatNumber(at_target.cost));
  const least = formatNumber(Math.min(...policies.map(({ at_target }) => at_target.cost)));
  return costs.map((cost) => (cost === least ? `**${cost}**` : cost));
}

async function recorded(): Promise<Table> {
  const rows: Table = [];
  for (const { name, prompts: all } of await recordedSets()) {
    const solvable = all.filter(isSolvable);
    for (const prompts of solvable.length < all.length ? [solvable, all] : [all]) {
      const shuffles = Math.ceil(SEARCHES / prompts.length);
      const comparison = await compare(prompts, { costs: COSTS, target: TARGET, shuffles, seed: 0 });
      if (rows.length === 0) rows.push(["Set", "Prompts", ...comparison.policies.map(({ name }) => name)]);
      rows.push([
        name,
        prompts === all ? `all ${all.length}` : `${solvable.length} solvable`,
        ...costCells(comparison),
      ]);
    }
  }
  return rows;
}

function evenAndShared(trials: Trial[], policy: Policy, budget: number): string[] {
  const start = (max_cost?: number) =>
    trials.map((trial) => runFor(trial, { policy, costs: COSTS, budget: { max_cost } }));
  const [even, shared] = [start(budget), start()];
  for (const [index, run] of even.entries()) play(run, trials[index] ?? []);
  playAll(new Allocation(shared, { max_cost: budget * trials.length }), shared, trials, 32);
  return [even, shared].map((runs) => formatPercent(runs.filter((run) => run.best()?.passed).length / runs.length));
}

async function allocation(): Promise<Table> {
  const random = seededRandom(4);
  const steep = INSTANCES.find(({ name }) => name === "slope 2 at 0.02") as Instance;
  const uneven = Array.from({ length: 2400 }, () => poolOf(steep, 512, random, gaussian(random)));
  const sets = [
    { name: "the mix", prompts: mixOf(100, random), budgets: [15, 50, 150] },
    { name: "hard prompts score low", prompts: uneven, budgets: [15, 50, 150] },
    ...(await recordedSets()).slice(0, 3).map((set) => ({ ...set, budgets: [15, 25] })),
  ];
  const rows = sets.flatMap(({ name, prompts, budgets }) => {
    // One search has one curve, so half of the prompts give the curve and the other half are searched.
    const order = shuffled(prompts, random);
    const searched = order.splice(order.length / 2);
    const fit = fitCurve(order.slice(0, 500).map((each) => historyOf(trialOf(each, random), COSTS)));
    const policies: Policy[] = [DEFAULT_POLICY, { type: "learned", curve: "curve" in fit ? fit.curve : null }];
    const shuffles = Math.ceil(1200 / searched.length);
    const trials = Array.from({ length: shuffles }, () => searched.map((each) => trialOf(each, random))).flat();
    return budgets.map((budget) => [
      name,
      String(budget),
      ...policies.flatMap((policy) => evenAndShared(trials, policy, budget)),
    ]);
  });
  return [
    ["Prompts", "Budget a prompt", "balanced, even", "balanced, shared", "learned, even", "learned, shared"],
    ...rows,
  ];
}

for (const [name, part] of Object.entries(PARTS)) {
  if (command.opts<{ only?: string[] }>().only?.includes(name) === false) continue;
  const table = await part();
  if (table.length > 0) console.log(`## ${name}\n\n${markdown(table)}`);
}
