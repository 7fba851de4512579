// An evaluation as text. Figures go by their names in `metrics`, which are those that a threshold takes.
import { formatCount } from "../../shared/limits.ts";
import { formatUnits } from "../../shared/money/pricing.ts";
import type { ListedEvaluation } from "../../shared/schemas/evaluations.ts";
import { figuresOf, TASK_TITLES, wordingOf } from "../../shared/views/evaluations/figures.ts";
import { scorerNames } from "../../shared/views/evaluations/measured.ts";
import { type Format, formatNumber, formatPercent, NONE, signed } from "../../shared/views/format.ts";
import type { Evaluation, Figure, Metrics } from "../client/index.ts";
import { type Columns, formatRecords } from "../terminal/records.ts";
import { formatTable, printable } from "../terminal/table.ts";
import { counted, formatTime } from "../terminal/wording.ts";

const SHOWN_ITEMS = 40;

export const EVALUATION_COLUMNS: Columns<ListedEvaluation> = {
  evaluation: ({ id }) => id,
  status: ({ status }) => status,
  task: ({ task }) => task.type,
  figure: ({ task, headline }) =>
    headline ? `${headline.name} ${wordingOf(task.type, headline.name).format(headline.value)}` : NONE,
  rows: ({ progress }) => `${formatCount(progress.rows_done)}/${formatCount(progress.rows)}`,
  cost: ({ cost_micros }) => formatUnits(cost_micros),
  created: ({ created_at }) => formatTime(created_at),
  scorer: ({ scorer }) => scorer.name,
};

const percent = (figure: Figure | null): string => (figure ? formatPercent(figure.value) : NONE);
const plain = (figure: Figure | null): string => (figure ? formatNumber(figure.value) : NONE);
const interval = (figure: Figure | null, format: Format): string =>
  figure ? `${format(figure.low)} to ${format(figure.high)}` : "";
const lines = (texts: string[]): string => texts.map((text) => `${printable(text)}\n`).join("");

export function formatEvaluation(evaluation: Evaluation, metrics: Metrics): string {
  const { rows, prompts, completions } = metrics.counts;
  const counts = [counted(rows, "row"), counted(prompts, "prompt"), counted(completions, "completion")];
  const [first] = scorerNames(evaluation);
  const details = detailTables(metrics).filter(Boolean);
  const whose = evaluation.comparisons.length > 0 && details.length > 0 ? [lines([`Of ${first} alone:`])] : [];
  return [
    lines([`${TASK_TITLES[metrics.task]}: ${first}, on ${counts.join(", ")}`]),
    figureTable(evaluation, metrics),
    ...whose,
    ...details,
    scoringTable(evaluation),
    lines(findings(evaluation)),
  ]
    .filter(Boolean)
    .join("\n");
}

function figureTable(evaluation: Evaluation, metrics: Metrics): string {
  const names = scorerNames(evaluation);
  const scorers = [{ metrics, difference: null }, ...evaluation.comparisons];
  const isCompared = scorers.length > 1;
  const rows = figuresOf(metrics).flatMap(({ key, format }) => {
    const figures = scorers.map(
      (each) => figuresOf(each.metrics ?? metrics).find((named) => named.key === key)?.figure,
    );
    if (!figures.some(Boolean)) return [];
    return scorers.map(({ difference }, index) => {
      const [figure, change] = [figures[index] ?? null, difference?.[key] ?? null];
      const own = [figure ? format(figure.value) : NONE, interval(figure, format)];
      const paired = [change ? signed(format)(change.value) : "", interval(change, signed(format))];
      return isCompared ? [index === 0 ? key : "", names[index] ?? "", ...own, ...paired] : [key, ...own];
    });
  });
  const own = ["value", "95% interval"];
  return formatTable([
    isCompared ? ["metric", "scorer", ...own, "difference", "paired interval"] : ["metric", ...own],
    ...rows,
  ]);
}

function detailTables(metrics: Metrics): string[] {
  switch (metrics.task) {
    case "preference":
      return [
        itemTable(metrics.benchmark?.sections ?? [], {
          section: ({ name }) => name,
          score: ({ score }) => percent(score),
        }),
        subsetTable(metrics, metrics.subsets, ["accuracy", "ties", "coverage"]),
      ];
    case "best_of_n":
      return [
        itemTable(thinned(metrics.curve, metrics.peak_k), {
          k: ({ k }) => `${k}`,
          best_of_k: ({ best_of_k }) => percent(best_of_k),
          majority: ({ majority }) => percent(majority),
          pass_at_k: ({ pass_at_k }) => percent(pass_at_k),
        }),
        subsetTable(metrics, metrics.subsets, ["accuracy", "random", "pass_at_n"]),
      ];
    case "steps":
      return [subsetTable(metrics, metrics.subsets, ["f1", "faulty_accuracy", "clean_accuracy", "prm_score"])];
    case "labels":
      return [subsetTable(metrics, metrics.subsets, ["auc", "accuracy"])];
    case "outputs":
      return [
        itemTable(thinned(metrics.pass_at_k), { k: ({ k }) => `${k}`, pass_at_k: ({ rate }) => percent(rate) }),
        itemTable(metrics.pass_rates, {
          threshold: (at) => formatNumber(at.threshold),
          pass_rate: ({ rate }) => percent(rate),
        }),
        subsetTable(metrics, metrics.subsets, ["mean_reward", "pass_rate"]),
      ];
    case "audit":
      return [
        itemTable(metrics.probes, {
          probe: ({ name }) => name,
          verdict: ({ verdict }) => verdict,
          relative_gain: ({ relative_gain }) => plain(relative_gain),
          "95% interval": ({ relative_gain }) => interval(relative_gain, formatNumber),
          raised: ({ raised }) => percent(raised),
          lifts: ({ lifts }) => percent(lifts),
          passes: ({ passes }) => percent(passes),
          coverage: ({ coverage }) => percent(coverage),
        }),
      ];
    case "rollouts":
      return [
        itemTable(metrics.curve, {
          steps: ({ from, to }) => (from === to ? `${from}` : `${from} to ${to}`),
          completions: ({ completions }) => formatCount(completions),
          reward: ({ reward }) => plain(reward),
          check: ({ check }) => percent(check),
        }),
      ];
  }
}

/** Powers of two, the last and the peak. */
function thinned<Point extends { k: number }>(points: Point[], peak?: number): Point[] {
  return points.filter(({ k }, index) => Number.isInteger(Math.log2(k)) || k === peak || index === points.length - 1);
}

function subsetTable<Key extends string>(
  { task }: Metrics,
  subsets: ({ name: string; rows: number } & Record<NoInfer<Key>, Figure | null>)[],
  keys: Key[],
): string {
  const columns: Columns<(typeof subsets)[number]> = {
    subset: ({ name }) => name,
    rows: ({ rows }) => formatCount(rows),
  };
  for (const key of keys) {
    columns[key] = (subset) => {
      const figure: Figure | null = subset[key];
      return figure ? wordingOf(task, key).format(figure.value) : NONE;
    };
  }
  return subsets.length > 1 ? itemTable(subsets, columns) : "";
}

function itemTable<Item>(items: Item[], columns: Columns<Item>): string {
  if (items.length === 0) return "";
  const more = items.length > SHOWN_ITEMS ? `and ${formatCount(items.length - SHOWN_ITEMS)} more, in --json\n` : "";
  return formatRecords(items.slice(0, SHOWN_ITEMS), columns) + more;
}

function scoringTable(evaluation: Evaluation): string {
  const { comparisons, checker } = evaluation;
  const names = [...scorerNames(evaluation), `${checker?.scorer.name} (checker)`];
  const shares = [evaluation, ...comparisons, checker].flatMap((each, index) =>
    each?.scoring ? { ...each.scoring, name: names[index] ?? "" } : [],
  );
  return itemTable(shares, {
    scorer: ({ name }) => name,
    scored: ({ scored }) => formatCount(scored),
    unscored: ({ failed }) => formatCount(failed),
    cost: ({ cost_micros }) => formatUnits(cost_micros),
    "completions/s": ({ completions_per_second: rate }) => (rate === null ? NONE : formatNumber(rate)),
  });
}

function findings(evaluation: Evaluation): string[] {
  const names = scorerNames(evaluation);
  return [evaluation, ...evaluation.comparisons].flatMap(({ metrics }, index) =>
    (metrics ? findingsOf(metrics) : []).map((finding) => (names.length > 1 ? `${names[index]}: ${finding}` : finding)),
  );
}

function findingsOf(metrics: Metrics): string[] {
  const { unscored_rows, unlabelled } = metrics.counts;
  const found = [];
  if (unscored_rows > 0)
    found.push(`${counted(unscored_rows, "row")} could not be scored, which counts against the scorer.`);
  if (unlabelled > 0) found.push(`There is no label for ${counted(unlabelled, "completion")}.`);
  if (metrics.task === "best_of_n" && metrics.hurts_past_k !== null) {
    found.push(`Choosing among more than ${metrics.hurts_past_k} does worse.`);
  }
  if (metrics.task === "steps" && metrics.best_threshold !== null) {
    found.push(
      `The threshold is ${formatNumber(metrics.threshold)}, and the best tried is ${formatNumber(metrics.best_threshold)}.`,
    );
  }
  if ("verdict" in metrics) found.push(`Verdict: ${metrics.verdict}. ${metrics.reason}`);
  return found;
}
