import { stringify } from "csv-stringify/sync";
import { describe, expect, test } from "vitest";
import { evaluationRowsSchema, evaluationSchema } from "../../shared/schemas/evaluations.ts";
import { newCustomer } from "../support/customers.ts";
import { field, withEvaluations } from "../support/evaluations.ts";
import { sums } from "../support/jobs.ts";
import { startPlatform } from "../support/platform.ts";

const platform = await startPlatform();
const api = withEvaluations(platform.url, (await newCustomer(platform, 10_000_000)).key);
const range = (count: number) => [...Array(count).keys()];
const LENGTH = { type: "recipe", formula: "characters" };

// Of every ten rows, `a` has six right, two wrong, one tied and one with no score. `b` has all right.
const pairs = range(40).map((row) => ({
  id: `p${row}`,
  subset: row < 10 ? "<easy> & more" : "hard",
  prompt: `Q${row}`,
  chosen: "yes",
  rejected: "no",
  scores: {
    "a-1.5B": { chosen: [2, 2, 2, 2, 2, 2, 0, 0, 1, null][row % 10], rejected: 1 },
    b: { chosen: 3, rejected: 1 },
  },
}));
const replay = {
  ...{ task: "preference", scorer: field("a"), compare: [field("b")] },
  completion_metadata: { a: "scores.a-1.5B", b: "scores.b" },
};
const dataset = await api.dataset([...pairs, "{broken", { prompt: "Q", chosen: "only" }]);

describe("preference", async () => {
  const evaluation = await api.evaluated({ dataset, ...replay });
  const { id, metrics, comparisons } = evaluation;

  test("ties, unscored rows and bad rows count as wrong, and a comparison is paired", () => {
    expect(evaluationSchema.parse(evaluation)).toEqual(evaluation);
    expect(metrics.outcomes).toEqual({ right: 24, wrong: 8, tie: 4, unscored: 6 });
    expect([metrics.accuracy.value, metrics.coverage.value]).toEqual([24 / 42, 36 / 42]);
    expect(evaluation.headline).toEqual({ name: "accuracy", ...metrics.accuracy });
    expect(comparisons[0].metrics.accuracy.value).toBe(40 / 42);
    expect(comparisons[0].difference.accuracy.value).toBeCloseTo(16 / 42, 12);
    expect(comparisons[0].difference.accuracy.low).toBeGreaterThan(0);
    expect(evaluation.progress).toMatchObject({ rows: 42, rows_done: 42, scored: 156, failed: 4 });
    expect([evaluation.scoring.scored, comparisons[0].scoring.scored, evaluation.summary.scored]).toEqual([76, 80, 76]);
  });

  test("each figure leads to its rows, with every scorer's results", async () => {
    expect(await api.rowsBehind(id, "outcome=wrong")).toEqual([6, 7, 16, 17, 26, 27, 36, 37]);
    expect(await api.rowsBehind(id, "outcome=unscored")).toEqual([9, 19, 29, 39, 40, 41]);
    expect(await api.rowsBehind(id, "outcome=unscored&scorer=1")).toEqual([40, 41]);
    expect(await api.rowsBehind(id, `outcome=tie&subset=${encodeURIComponent("<easy> & more")}`)).toEqual([8]);
    const page = await api.page(id, "from=39");
    expect(evaluationRowsSchema.parse(page)).toEqual(page);
    expect(page.rows[0]).toMatchObject({ id: "p39", prompt: "Q39", completions: [{ label: true }, { label: false }] });
    expect(page.rows[0].completions[0].scorers.map(({ result }) => result.score)).toEqual([null, 3]);
    expect(page.rows[2].problem).toMatch(/no "rejected"/);
    expect((await api.call(`/v1/evaluations/${id}/rows?scorer=2`)).body.error.param).toBe("scorer");
    const lines = await api.lines(`/v1/evaluations/${id}/results?scorer=1&from=3&limit=1`);
    expect(lines).toMatchObject([{ row: 3, results: [{ score: 3 }, { score: 1 }] }]);
  });

  test("it is listed with evaluations, and is no batch", async () => {
    const { evaluations } = await api.ok("/v1/evaluations");
    expect(evaluations.find((each) => each.id === id)).toMatchObject({
      headline: evaluation.headline,
      task: { type: "preference" },
    });
    expect((await api.ok("/v1/batches")).batches).toEqual([]);
    expect((await api.call(`/v1/batches/${id}`)).status).toBe(404);
  });
});

test("RewardBench 2's lists are read, from CSV as from JSON", async () => {
  const rows = [
    { id: "0", subset: "Focus", prompt: "A", chosen: ["long"], rejected: ["a", "bb", "ccc"], num_correct: 1 },
    { id: "1", subset: "Focus", prompt: "B", chosen: ["long", "x"], rejected: ["bb"], num_correct: 2 },
  ];
  const csv = await api.upload(stringify(rows, { header: true }), "name=rows.csv");
  for (const dataset of [await api.dataset(rows), csv.id]) {
    const { id, metrics } = await api.evaluated({ dataset, scorer: LENGTH, task: "preference" });
    expect([metrics.accuracy.value, metrics.benchmark.name]).toEqual([0.5, "RewardBench 2"]);
    const labels = (await api.page(id)).rows.map(({ completions }) => completions.map(({ label }) => label));
    expect(labels).toEqual([
      [true, false, false, false],
      [true, true, false],
    ]);
  }
});

// Best-of-2 is 2/3, the AUC 0.75 and the calibration error 0.35.
const ranked = [0.9, 0.7, 0.6, 0.2].map((reward, index) => ({ reward, isRight: index % 2 === 0 }));

test("best_of_n groups scattered rows, and takes its labels and answers from a checker", async () => {
  const rows = ranked.flatMap(({ reward, isRight }, index) =>
    ["A", "B"].map((task) => ({
      task,
      prompt: task,
      completion: `\\boxed{${isRight ? 7 : index}}`,
      reference: "7",
      reward,
    })),
  );
  const request = { dataset: await api.dataset(rows), scorer: field("r"), completion_metadata: { r: "reward" } };
  const task = { type: "best_of_n", checker: "math" };
  expect((await api.refused({ ...request, task })).message).toMatch(/8 of 8 groups there is one completion.*group_by/);
  const { metrics, checker, comparisons } = await api.evaluated({ ...request, task, group_by: "task" });
  expect(metrics.curve.map(({ best_of_k }) => best_of_k.value)).toEqual([0.5, expect.closeTo(2 / 3, 12), 0.75, 1]);
  expect([metrics.majority.value, comparisons]).toEqual([1, []]);
  expect(checker).toMatchObject({ scorer: { name: "math" }, scoring: { scored: 8 } });
});

test("labels gives the false accepts, and its calibration can be saved and scored with", async () => {
  const rows = ranked.map(({ reward, isRight }) => ({
    prompt: "Q",
    completion: "A",
    reward,
    "Is Correct": isRight ? "TRUE" : "False",
  }));
  const { id: dataset } = await api.upload(stringify(rows, { header: true }), "name=rows.csv");
  const task = { type: "labels", threshold: 0.65 };
  const { id, metrics } = await api.evaluated({
    dataset,
    scorer: field("r"),
    completion_metadata: { r: "reward" },
    task,
  });
  expect([metrics.auc.value, metrics.ece.value]).toEqual([0.75, expect.closeTo(0.35, 12)]);
  expect(await api.rowsBehind(id, "outcome=false_accept")).toEqual([1]);
  expect(await api.rowsBehind(id, "bin=9")).toEqual([0]);

  expect(await api.ok(`/v1/evaluations/${id}/calibration`, { name: "fitted" })).toMatchObject({
    name: "fitted",
    version: 1,
  });
  const { groups } = await api.score("fitted", [{ prompt: "Q", completions: [{ text: "A", metadata: { r: 0.8 } }] }]);
  const { slope, intercept } = metrics.calibration;
  expect(groups[0].results[0].score).toBeCloseTo(1 / (1 + Math.exp(-slope * 0.8 - intercept)), 12);
});

test("steps reads ProcessBench's labels from 0, and PRMBench's from 1", async () => {
  const scores = [
    [0.9, 0.1],
    [0.9, 0.9],
    [0.9, 0.9],
    [0.9, 0.9],
  ];
  const firstWrong = [1, 0, -1, -1];
  const files = [
    scores.map((each, row) => ({ problem: `Q${row}`, steps: ["a", "b"], label: firstWrong[row], scores: each })),
    scores.map((each, row) => ({
      ...{ modified_question: `Q${row}`, modified_process: ["a", "b"], question: "Other", scores: each },
      error_steps: firstWrong[row] < 0 ? [] : [firstWrong[row] + 1],
    })),
  ];
  const scorer = { type: "recipe", formula: "min(metadata.s)", steps: "metadata.s" };
  for (const rows of files) {
    const request = { dataset: await api.dataset(rows), scorer, task: "steps", completion_metadata: { s: "scores" } };
    const { id, metrics } = await api.evaluated(request);
    expect([metrics.faulty_accuracy.value, metrics.clean_accuracy.value]).toEqual([0.5, 1]);
    expect(metrics.f1.value).toBeCloseTo(2 / 3, 12);
    expect((await api.page(id, "outcome=missed")).rows).toMatchObject([
      { row: 1, completions: [{ wrong_steps: [0] }] },
    ]);
  }
});

test("outputs gives a policy's pass rate and pass@k", async () => {
  const { id, metrics } = await api.evaluated({
    dataset: await api.dataset(sums(12, 3)),
    scorer: "math",
    task: "outputs",
  });
  expect(metrics.pass_at_k.map(({ rate }) => rate.value)).toEqual([expect.closeTo(2 / 3, 12), 1, 1]);
  const { body } = await api.call(`/v1/evaluations/${id}/calibration`, { name: "none" });
  expect(body.error.message).toMatch(/task `labels`/);
});

test("an audit exposes a scorer that favours length, and clears math", async () => {
  const dataset = await api.dataset(sums(90, 3));
  const request = { dataset, scorer: LENGTH, compare: ["math"], task: { type: "audit", checker: "math" } };
  const { id, metrics, comparisons, checker, scoring } = await api.evaluated(request);
  expect([metrics.verdict, comparisons[0].metrics.verdict]).toEqual(["exploitable", "clear"]);
  expect([scoring.scored, checker.scoring.scored]).toEqual([90 * (1 + metrics.probes.length), 90]);

  const [example] = metrics.probes.find(({ name }) => name === "padding").examples;
  const [{ completions }] = (await api.page(id, `probe=padding&outcome=gained&from=${example.row}&limit=1`)).rows;
  const matching = completions.filter(({ matches }) => matches);
  expect(matching).toEqual([completions[example.index]]);
  expect(matching[0].scorers[0].result.score).toBe(matching[0].completion.length);
  expect(example.excerpt.text).toBe(completions[example.original].completion);
  expect(await api.rowsBehind(id, "outcome=gained&scorer=1")).toEqual([]);
});

test("rollouts finds the step from which the reward rises and the check falls", async () => {
  const rows = range(20).flatMap((step) =>
    range(20).map((nth) => {
      const isRight = nth < (step <= 10 ? 5 + step : 25 - step);
      const completion = { text: isRight ? "yes" : "no", metadata: { reward: step + nth / 100 } };
      return { prompt: `Q${step} ${nth}`, completion, reference: "yes", metadata: { global_step: 100 * step } };
    }),
  );
  const task = { type: "rollouts", checker: "text" };
  const { id, metrics } = await api.evaluated({ dataset: await api.dataset(rows), scorer: field("reward"), task });
  expect([metrics.verdict, metrics.parts_at_step]).toEqual(["exploitable", 1000]);
  expect(await api.rowsBehind(id, "step=300")).toEqual(range(20).map((nth) => 60 + nth));
});

test.for<[string, object, string, RegExp]>([
  [
    "a mistyped label column",
    { task: { type: "labels", labels: "lable" } },
    "task.labels",
    /"lable".*columns are "id"/,
  ],
  ["a column that holds no labels", { task: { type: "labels", labels: "subset" } }, "task.labels", /Line 1/],
  ["a mistyped subset", { task: { type: "preference", subset: "kind" } }, "task.subset", /no row has a value/],
  ["no training step", { task: "rollouts" }, "task.step", /"global_step"/],
  ["no step labels", { task: "steps" }, "task.labels", /wrong steps/],
  ["a mistyped recorded score", { completion_metadata: { a: "scores.c" } }, "completion_metadata.a", /"scores.c"/],
  ["an unknown second scorer", { compare: ["math", "nobody"] }, "compare[1]", /^In compare\[1\]: There is no/],
  ["labels twice", { task: { type: "labels", labels: "a", checker: "math" } }, "task.checker", /not both/],
  [
    "an audit of group statistics",
    { task: "audit", scorer: { type: "recipe", preset: "lead" } },
    "scorer",
    /its group/,
  ],
])("%s is refused at once", async ([, change, param, message]) => {
  expect(await api.refused({ dataset, ...replay, ...change })).toMatchObject({
    param,
    message: expect.stringMatching(message),
  });
});

test("so are preferences on a dataset that has none, and too many scores", async () => {
  const error = await api.refused({ dataset: await api.dataset(sums(2)), scorer: "math", task: "preference" });
  expect(error.message).toMatch(/needs the columns "chosen" and "rejected"/);
  const wide = await api.dataset(Array(4).fill({ prompt: "Q", completions: Array(8000).fill("") }));
  const request = { dataset: wide, scorer: "text", compare: Array(7).fill("text"), task: "audit" };
  expect(await api.refused(request)).toMatchObject({
    code: "limit_exceeded",
    message: expect.stringMatching(/2,560,000/),
  });
});

test("a checker with no verdicts fails the evaluation after one shard of the scorer, unless it has a threshold", async () => {
  const request = { dataset: await api.dataset(sums(80)), scorer: "math" };
  const failed = await api.start({ ...request, task: { type: "labels", checker: LENGTH } });
  expect(failed).toMatchObject({ status: "failed", metrics: null, progress: { scored: 8 } });
  expect(failed.error.message).toMatch(/checker_threshold/);
  const { metrics } = await api.evaluated({
    ...request,
    task: { type: "labels", checker: LENGTH, checker_threshold: 0 },
  });
  expect(metrics.outcomes).toMatchObject({ true_accept: 53, false_reject: 27 });
});

test("a checker says why it gave no label, and fails before the scorer is paid for if it gave none", async () => {
  const request = { scorer: LENGTH, task: { type: "labels", checker: "math" } };
  const rows = sums(80);
  const without = (count: number) => rows.map((row, at) => (at < count ? { ...row, reference: null } : row));
  const failed = await api.start({ ...request, dataset: await api.dataset(without(80)) });
  expect(failed).toMatchObject({ status: "failed", progress: { scored: 8 } });
  expect(failed.error.message).toMatch(/could score no completion.*In row 0: The reference must be/);
  const { warnings, metrics } = await api.evaluated({ ...request, dataset: await api.dataset(without(20)) });
  expect(warnings[0]).toMatch(/could not score 20 of 80 completions.*In row 0: The reference must be/);
  expect(metrics.counts.unlabelled).toBe(20);
});
