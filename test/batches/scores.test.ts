import { describe, expect, test } from "vitest";
import { model } from "../support/checkpoints.ts";
import { sums, withJobs } from "../support/jobs.ts";
import { KEY, startPlatform } from "../support/platform.ts";

const platform = await startPlatform();
const api = withJobs(platform.url, KEY);

const GROUPS = Array.from({ length: 30 }, (_, number) => ({
  id: number,
  prompt: `What is ${number} + 1?`,
  reference: `${number + 1}`,
  completions: Array.from(
    { length: 1 + (number % 4) },
    (_, nth) => `${"Well, ".repeat(nth)}\\boxed{${number + (nth % 2)}}`,
  ),
}));
const RECIPE = { type: "recipe", components: { right: "math", liked: model("llama") }, formula: "right + liked" };
const grouped = await api.dataset(GROUPS);
const singles = GROUPS.flatMap(({ completions, ...rest }) =>
  completions.map((completion) => ({ ...rest, completion })),
);

const near = (value: unknown) =>
  JSON.parse(JSON.stringify(value), (key, each) => (key === "advantage" ? expect.closeTo(each, 9) : each));

describe.for([
  ["math", "math", undefined],
  ["a decoder", model("llama"), "grpo"],
  ["an encoder", model("bert"), "rloo"],
  ["a recipe with GDPO", RECIPE, "gdpo"],
  ["a vote", { type: "math", vote: true }, "dr_grpo"],
] as const)("with %s", async ([, scorer, advantage]) => {
  test("a batch gives what /v1/score does, for rows of groups and rows of one completion", async () => {
    const direct = await api.score(scorer, GROUPS, { advantage });
    const ofGroups = await api.completed({ dataset: grouped, scorer, advantage });
    expect(ofGroups.scorer).toEqual({ ...direct.scorer, needs_whole_groups: undefined });
    expect(ofGroups.lines).toEqual(
      direct.groups.map(({ id, results, details }, row) => ({ row, id, group: row, results: near(results), details })),
    );
    expect(ofGroups.groups).toEqual({ count: 30, sizes: { 1: 8, 2: 8, 3: 7, 4: 7 } });

    const ofRows = await api.completed({ dataset: await api.dataset(singles), scorer, advantage });
    expect(ofRows.lines.map(({ results }) => results)).toEqual(
      direct.groups.flatMap(({ results }) => results.map((result) => [near(result)])),
    );
    expect(ofRows.groups).toEqual(ofGroups.groups);
  });
});

test("group_by brings rows together wherever they lie, even with different prompts", async () => {
  const rows = Array.from({ length: 56 }, (_, row) => ({
    Task: { name: `t${row % 14}` },
    prompt: `Opening ${row}`,
    completion: { text: "Done.", metadata: { reward: (row * row) % 5 } },
  }));
  const scorer = { type: "field", path: "reward" };
  const { lines, groups, id } = await api.completed({
    dataset: await api.dataset(rows),
    scorer,
    group_by: "Task.name",
    advantage: "dr_grpo",
  });
  expect(groups).toEqual({ count: 14, sizes: { 4: 14 } });
  const reward = (row: number) => (row * row) % 5;
  const mean = (task: number) => (reward(task) + reward(task + 14) + reward(task + 28) + reward(task + 42)) / 4;
  expect(lines.map(({ row, group, results }) => [row, group, results[0].score, results[0].advantage])).toEqual(
    rows.map((_, row) => [row, row % 14, reward(row), expect.closeTo(reward(row) - mean(row % 14), 12)]),
  );
  expect(await api.results(id, "from=20&limit=7")).toEqual(lines.slice(20, 27));
});

test("a row with no value to group by fails alone, and a column that no row has is refused", async () => {
  const dataset = await api.dataset(sums(4).map((row, index) => ({ ...row, task: index === 2 ? null : 7 })));
  const { lines } = await api.completed({ dataset, scorer: "math", group_by: "task" });
  expect(lines.map(({ group }) => group)).toEqual([0, 0, null, 0]);
  expect(lines[2].results[0].error.message).toBe('Line 3: The row has no "task" to be grouped by.');
  const { status, body } = await api.call("/v1/batches", { dataset, scorer: "math", group_by: "tusk" });
  expect([status, body.error.param, body.error.message]).toEqual([400, "group_by", expect.stringContaining('"task"')]);
});

test("advantages over groups of one are refused, and a few such groups are warned of", async () => {
  const { status, body } = await api.call("/v1/batches", {
    dataset: await api.dataset(sums(9)),
    scorer: "math",
    advantage: "grpo",
  });
  expect([status, body.error.message]).toEqual([400, expect.stringContaining("In 9 of 9 groups")]);
  const { warnings } = await api.completed({
    dataset: await api.dataset(sums(9, 4)),
    scorer: "math",
    advantage: "grpo",
  });
  expect(warnings).toEqual([expect.stringContaining("In 1 of 3 groups")]);
});

test("a scorer that compares completions refuses a group whose prompts differ", async () => {
  const dataset = await api.dataset([...sums(2), ...sums(2, 2)].map((row, index) => ({ ...row, task: index >> 1 })));
  const { lines } = await api.completed({ dataset, scorer: { type: "math", vote: true }, group_by: "task" });
  expect(lines.map(({ results }) => results[0].error?.code)).toEqual([
    "invalid_row",
    "invalid_row",
    undefined,
    undefined,
  ]);
});

test("adjacent rows keep their own metadata for a scorer that reads it", async () => {
  const rows = ["a", "b"].map((source) => ({
    prompt: "Q",
    completion: "It is 4.",
    reference: "4",
    metadata: { source },
  }));
  const scorer = {
    type: "switch",
    on: "metadata.source",
    cases: { a: "text", b: { type: "text", match: "contains" } },
  };
  const { lines } = await api.completed({ dataset: await api.dataset(rows), scorer });
  expect(lines.map(({ group, results, details }) => [group, results[0].score, details.case])).toEqual([
    [0, 0, "a"],
    [0, 1, "b"],
  ]);
});

test("and so do those of a group that is scored whole", async () => {
  const rows = [1, 5, 9].map((cost) => ({ prompt: "P", completion: "c", metadata: { cost, base: 100 } }));
  const scorer = { type: "recipe", formula: "metadata.base + metadata.cost - group_min(metadata.cost)" };
  const { lines } = await api.completed({ dataset: await api.dataset(rows), scorer });
  expect(lines.map(({ results }) => results[0].score)).toEqual([100, 104, 108]);
});

test("bad rows fail alone with their lines, and the summary counts by kind", async () => {
  const rows: unknown[] = sums(12, 4);
  rows.splice(2, 0, "{not json", "", { prompt: "No completion" });
  rows.push('{"id": 12345678901234567890123, "prompt": "No reference", "completions": ["1", "2"]}');
  const { lines, summary, progress } = await api.completed({
    dataset: await api.dataset(rows),
    scorer: "math",
    advantage: "grpo",
  });
  expect(lines.map(({ group }) => group)).toEqual([0, 0, null, null, 0, 0, 6, 6, 6, 6, 10, 10, 10, 10, 14]);
  expect(lines[3].results).toEqual([
    {
      score: null,
      advantage: 0,
      error: { code: "invalid_row", fault: "completion", message: expect.stringMatching(/^Line 5: /) },
    },
  ]);
  expect(lines[14].id).toBe("12345678901234567890123");
  expect(progress).toMatchObject({ rows: 15, rows_done: 15, scored: 12, failed: 2 });
  expect(summary).toMatchObject({
    scored: 12,
    unscored: 4,
    passed: 8,
    mean: expect.closeTo(2 / 3, 12),
    min: 0,
    max: 1,
  });
  expect(summary.errors.map(({ code, count, first_row }) => [code, count, first_row])).toEqual([
    ["invalid_row", 2, 2],
    ["invalid_reference", 2, 14],
  ]);
});

test("a group past a request's limit is scored in pieces, unless advantages need it whole", async () => {
  const rows = [...Array(8200).fill({ prompt: "Q", completion: "a", reference: "a" }), ...sums(2, 2)];
  const dataset = await api.dataset(rows);
  const cut = await api.completed({ dataset, scorer: "text" });
  expect([cut.summary.scored, cut.groups.sizes]).toEqual([8202, { 2: 1, 8200: 1 }]);
  const whole = await api.completed({ dataset, scorer: "text", advantage: "grpo" });
  expect(whole.summary).toMatchObject({
    scored: 2,
    errors: [{ count: 8200, message: expect.stringContaining("8,192") }],
  });
  expect(whole.lines.map(({ row }) => row)).toEqual([...rows.keys()]);
});
