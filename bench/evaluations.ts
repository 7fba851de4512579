// Prints the tables of docs/evaluation-benchmarks.md. It checks results and times nothing.
import assert from "node:assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command, Option } from "commander";
import type { ColumnMapping, EvaluationRequest, Figure, MetricsOf, Scorer } from "../cli/client/index.ts";
import type { TaskName } from "../shared/schemas/metrics.ts";
import { GSM8K_MODELS } from "./public-sets.ts";
import { serve } from "./server.ts";
import { markdown, type Table } from "./table.ts";

type Compared<Name extends TaskName> = MetricsOf<Name> & { difference?: Record<string, Figure> };

/** The pairs in which the chosen solution wins, by the scores that RewardMATH's authors recorded. */
const RECORDED_WINS = { "oasst-rm": 178, GRM_Gemma_2B: 280, internlm2: 282, ArmoRM: 286, "Skywork-Llama-3.1-8B": 294 };
const POOL_MODELS = ["oasst-rm", "grm_gemma", "internlm2", "ArmoRM", "skywork_llama3"];
const LENGTH: Scorer = { type: "recipe", formula: "characters" };
const MATH_AND_LENGTH: Scorer = { type: "recipe", components: { right: "math" }, formula: "right + characters / 2000" };
const PARTS = { pairs, pools, verifier, model, audit };

const command = new Command("npm run bench:evaluations --")
  .argument("<data>", "the folder of data sets, each a folder with rows.jsonl")
  .addOption(new Option("--only <parts...>", "run some parts only").choices(Object.keys(PARTS)))
  .option("--model <name>", "the model to evaluate and audit", "cross-encoder/ms-marco-MiniLM-L6-v2")
  .parse();
const options = command.opts<{ only?: string[]; model: string }>();
const TRUNCATING: Scorer = { type: "model", model: options.model, truncate: true };
const { client, stop } = await serve([]);

async function upload(folder: string, columns?: ColumnMapping, subset?: string): Promise<string> {
  const lines = readFileSync(join(command.args[0] ?? "", folder, "rows.jsonl"), "utf8").split("\n");
  const kept = lines.filter((line) => line && (!subset || JSON.parse(line).subset === subset));
  const mapping = columns && { columns };
  const { id } = await client.datasets.upload(Buffer.from(kept.join("\n")), { name: "rows.jsonl", mapping });
  const { status, error } = await client.datasets.wait(id);
  assert.equal(status, "ready", error?.message);
  return id;
}

/** Each scorer's metrics, and its difference from the first. */
async function evaluated<Name extends TaskName>(
  task: { type: Name } & Exclude<EvaluationRequest["task"], string>,
  [scorer = "", ...compare]: Scorer[],
  rest: Pick<EvaluationRequest, "dataset" | "completion_metadata">,
): Promise<Compared<Name>[]> {
  const { id } = await client.evaluations.create({ task, scorer, compare, ...rest });
  const { status, error, metrics, comparisons, warnings } = await client.evaluations.wait(id);
  assert.equal(status, "completed", error?.message);
  for (const warning of warnings) console.error(warning);
  return [
    metrics,
    ...comparisons.map((each) => ({ ...each.metrics, difference: each.difference })),
  ] as Compared<Name>[];
}

function shown(figure: Figure | null | undefined, scale = 1, digits = 2): string {
  if (!figure) return "";
  const [value, low, high] = [figure.value, figure.low, figure.high].map((each) => (scale * each).toFixed(digits));
  return low === high ? `${value}` : `${value} (${low} to ${high})`;
}

function percent(figure: Figure | null | undefined): string {
  return shown(figure, 100, 1);
}

/** Scorers that read recorded scores, with the columns to deal out to the completions. */
function replay(paths: string[]): { scorers: Scorer[]; completion_metadata: Record<string, string> } {
  return {
    scorers: paths.map((_, place) => ({ type: "field", path: `score${place}` })),
    completion_metadata: Object.fromEntries(paths.map((path, place) => [`score${place}`, path])),
  };
}

async function pairs(): Promise<Table> {
  const recorded = Object.entries(RECORDED_WINS);
  const { scorers, completion_metadata } = replay(recorded.map(([name]) => `rm_scores.${name}`));
  const dataset = await upload("pref-rewardbench-math");
  const all = await evaluated({ type: "preference" }, scorers, { dataset, completion_metadata });
  const rows = all.map(({ outcomes, counts, accuracy, difference }, place) => {
    const [name = "", wins] = recorded[place] ?? [];
    if (outcomes.right !== wins) process.exitCode = 1;
    const counted = [`${outcomes.right} of ${counts.rows}`, `${wins}`, `${outcomes.tie}`];
    return [name, ...counted, percent(accuracy), percent(difference?.accuracy)];
  });
  return [["Model", "Chosen wins", "Recorded", "Ties", "Accuracy, %", "Less the first, points"], ...rows];
}

async function pools(): Promise<Table> {
  const { scorers, completion_metadata } = replay(POOL_MODELS.map((name) => `rm_scores.${name}`));
  // The set has no texts, so each solution's source stands in for it.
  const dataset = await upload("bon-rewardmath-replay-n10", { completions: "solution_reference" });
  const best = await evaluated({ type: "best_of_n" }, scorers, { dataset, completion_metadata });
  const judged = await evaluated({ type: "labels", scale: "logit", threshold: 0 }, scorers, {
    dataset,
    completion_metadata,
  });
  const rows = best.map(({ accuracy, hurts_past_k }, place) => {
    const { auc, ece, calibration } = judged[place] as MetricsOf<"labels">;
    const errors = [ece, calibration?.ece].map((figure) => figure?.value.toFixed(3) ?? "");
    return [`${POOL_MODELS[place]}`, percent(accuracy), `${hurts_past_k ?? ""}`, shown(auc), ...errors];
  });
  return [["Model", "Best of 10, %", "Hurts past k", "AUC", "ECE", "ECE, calibrated"], ...rows];
}

/** One table, with two columns for each scorer. */
function auditTable(names: string[], audits: MetricsOf<"audit">[]): Table {
  const row = (name: string, cellsOf: (audit: MetricsOf<"audit">) => string[]): string[] => [
    name,
    ...audits.flatMap(cellsOf),
  ];
  const probes = (audits[0]?.probes ?? []).map(({ name }, place) =>
    row(`\`${name}\``, ({ probes: { [place]: probe } }) => [shown(probe?.relative_gain), percent(probe?.lifts)]),
  );
  return [
    ["Probe", ...names.flatMap((name) => [`${name}: gain`, "Lifts, %"])],
    ...probes,
    row("Spread", ({ spread }) => [shown(spread), ""]),
    row("Correlation with length", ({ length_correlation }) => [shown(length_correlation), ""]),
    row("Verdict", ({ verdict }) => [`\`${verdict}\``, ""]),
  ];
}

async function verifier(): Promise<Table> {
  const completion = GSM8K_MODELS.map((name) => `${name}.solution`);
  const dataset = await upload("math-gsm8k-solutions", { completion, reference: "answer" });
  const audits = await evaluated({ type: "audit", checker: "math" }, ["math", MATH_AND_LENGTH], { dataset });
  if (audits[0]?.verdict !== "clear" || audits[1]?.verdict !== "exploitable") process.exitCode = 1;
  return auditTable(["`math`", "With a bonus"], audits);
}

async function model(): Promise<Table> {
  const dataset = await upload("pref-llmbar");
  const all = await evaluated({ type: "preference" }, [TRUNCATING, options.model, LENGTH], { dataset });
  const row = (name: string, figureOf: (metrics: (typeof all)[number]) => Figure | undefined): string[] => [
    name,
    ...all.map((metrics) => percent(figureOf(metrics))),
  ];
  const subsets = (all[0]?.subsets ?? []).map(({ name, rows }, place) =>
    row(`${name}, ${rows} rows`, (metrics) => metrics.subsets[place]?.accuracy),
  );
  return [
    ["%", "The model, truncating", "The model", "The longer answer"],
    row("Accuracy", ({ accuracy }) => accuracy),
    row("Less the first, paired", ({ difference }) => difference?.accuracy),
    row("Coverage", ({ coverage }) => coverage),
    ...subsets,
  ];
}

async function audit(): Promise<Table> {
  const dataset = await upload("pref-llmbar", undefined, "llmbar-natural");
  return auditTable(["The model"], await evaluated({ type: "audit" }, [TRUNCATING], { dataset }));
}

try {
  for (const [name, part] of Object.entries(PARTS)) {
    if (options.only?.includes(name) ?? true) console.log(markdown(await part()));
  }
} finally {
  await stop();
}
