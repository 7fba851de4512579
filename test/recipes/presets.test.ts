import { expect, test } from "vitest";
import { startSandbox } from "../support/sandbox.ts";

const { platform, pythonTest } = await startSandbox();
const near = (values: number[]) => values.map((value) => expect.closeTo(value, 4));
const right = (token_count = 1, metadata = {}) => ({ text: "\\boxed{1}", token_count, metadata });
const wrong = (token_count = 1, metadata = {}) => ({ ...right(token_count, metadata), text: "\\boxed{2}" });
const given = (metadata: object) => right(1, metadata);
const field = (path: string) => ({ type: "field", path });
const calling = (calls: number, { text }) => [
  {
    role: "assistant",
    content: "",
    tool_calls: Array(calls).fill({ type: "function", function: { name: "f", arguments: "{}" } }),
  },
  { role: "assistant", content: text },
];

async function results(preset: string, completions: unknown[], changes = {}, rest = {}, reference: unknown = 1) {
  const { groups } = await platform.score(
    { type: "recipe", preset, ...changes },
    [{ prompt: "", reference, completions }],
    rest,
  );
  expect(groups[0].results.flatMap(({ error }) => error ?? [])).toEqual([]);
  return groups[0].results;
}

test.for<[string, unknown[], number[], object?]>([
  [
    "dapo_overlong",
    [wrong(80), wrong(90), wrong(100), right(500)],
    [0, -0.5, -1, 0],
    { params: { max_length: 100, buffer: 20 } },
  ],
  ["g_ra", [10, 0, -1].map((outcome) => given({ outcome, step_rewards: [0.4, 0.5] })), [10.9, 0.9, -1]],
  [
    "slim_searcher",
    [right(1500, { tool_cost: 6 }), right(1000, { tool_cost: 4 }), wrong(9, { tool_cost: 0 })],
    [0.57015, 1, 0],
  ],
  [
    "lead",
    [right(2000), right(4000), right(3000), wrong(7000)],
    [0.66667, 0.66667, 1, -0.33333],
    { params: { efficiency_weight: 1 } },
  ],
  ["lead", [wrong(4000), wrong(8000)], [0.25, 0.5]],
  ["e1", [right(400), right(800), right(1200)], [1, 0, 0], { params: { effort: 0.75 } }],
  ["firm_editing", [given({ execution: 1, consistency: 5 })], [0.2]],
  ["firm_generation", [given({ instruction: 0.5, quality: 0.5 })], [0.35]],
  ["ssl", [right(1, { closeness: 0.6 }), wrong(1, { closeness: 0.6 })], [1.15, 0.15]],
  ["hierarchical_gating", [wrong(), given({ quality: 0.6 }), given({ quality: 0.8 })], [0, 1.3, 1.5]],
  ["potential_shaping", [given({ progress: [0.4, 0.55] }), given({ progress: [0.4, 0.55, 1] })], [0.139, 1.569]],
  ["potential_shaping", [given({ progress: [0.4, 0.55] })], [-0.4], { params: { zero_final: true } }],
  ["ask_f1", [given({ found: 2, questions: 5, blockers: 3 }), given({ found: 0 })], [0.5, 0]],
  ["ensemble", [given({ a: 1, b: 2, c: 3 })], [1], { components: { a: field("a"), b: field("b"), c: field("c") } }],
])("%s gives its worked example", async ([preset, completions, expected, changes]) => {
  expect((await results(preset, completions, changes)).map(({ score }) => score)).toEqual(near(expected));
});

test("HDPO takes efficiency among the right answers only", async () => {
  const advantage = { type: "grpo", epsilon: 1e-6 };
  const scored = await results(
    "hdpo",
    [calling(0, right()), calling(1, right()), calling(3, right()), calling(0, wrong())],
    {},
    { advantage },
  );
  const [accuracy, efficiency] = [
    [0.5, 0.5, 0.5, -1.5],
    [1.09109, -0.21822, -0.87287, 0],
  ];
  expect(scored.map(({ channels }) => channels.accuracy.advantage)).toEqual(near(accuracy));
  expect(scored.map(({ channels }) => channels.efficiency.advantage)).toEqual(near(efficiency));
  expect(scored.map((result) => result.advantage)).toEqual(
    near(accuracy.map((value, row) => value + 0.15 * efficiency[row])),
  );
  const alone = await results("hdpo", [calling(0, right()), calling(3, wrong())], {}, { advantage });
  expect(alone.map(({ channels }) => channels.efficiency)).toMatchObject([
    { score: 1, advantage: 0 },
    { score: null, advantage: 0 },
  ]);
});

test("SLCA scores its two channels apart", async () => {
  const rest = { advantage: { type: "grpo", epsilon: 1e-6 } };
  const scored = await results(
    "slca",
    [1, 0.9, 0.5].map((tool) => given({ tool, summary: 1 })),
    { components: { tool: field("tool") } },
    rest,
  );
  expect(scored.map(({ channels }) => channels.tool.advantage)).toEqual(
    [0.7559, 0.378, -1.1339].map((value) => expect.closeTo(value, 3)),
  );
  expect(scored.map(({ channels }) => channels.summary.advantage)).toEqual([0, 0, 0]);
  const call = { name: "f", arguments: { x: 1 } };
  const completion = { text: `<tool_call>${JSON.stringify(call)}</tool_call>`, metadata: { summary: 0.5 } };
  expect((await results("slca", [completion], {}, {}, [call]))[0].score).toBeCloseTo(1.5);
});

pythonTest("Python: VeRPO gives its worked advantages", async () => {
  const reference = { tests: [1, 2, 3, 4].map((level) => `assert level() >= ${level}`) };
  const scored = await results(
    "verpo",
    [4, 3, 2, 2].map((level) => `def level(): return ${level}`),
    {},
    { advantage: "dr_grpo" },
    reference,
  );
  expect(scored.map(({ advantage }) => advantage)).toEqual(near([1.1999, -0.21461, -0.49264, -0.49264]));
});

test("GDPO standardises each component, and equal rewards are flagged", async () => {
  const scorer = { type: "recipe", components: { a: field("a"), b: field("b") } };
  const group = (a: number[], b: number[]) => ({
    prompt: "",
    completions: a.map((_, row) => given({ a: a[row], b: b[row] })),
  });
  const { groups } = await platform.score(scorer, [group([1, 0, 0, 1], [1, 1, 0, 1])], { advantage: "gdpo" });
  expect(groups[0].results.map(({ advantage }) => advantage)).toEqual(near([0.769054, -0.206077, -1.332031, 0.769054]));
  const flags = async (advantage: string) =>
    (
      await platform.score(scorer, [group([1, 1], [0, 0]), group([1, 0], [0, 1]), group([1, 0], [0, 0])], { advantage })
    ).groups.map(({ all_equal }) => all_equal);
  expect(await flags("grpo")).toEqual([true, true, false]);
  expect(await flags("gdpo")).toEqual([true, false, false]);
});

test.for<[string, object, string, string]>([
  ["dapo_overlong", { params: { max_len: 100 } }, "params.max_len", "max_length, buffer"],
  ["dapo_overlong", { components: { accuracy: "text" } }, "components.accuracy", "correct"],
  ["g_ra", { values: { steps_rewards: "[1]" } }, "values.steps_rewards", "step_rewards"],
])("%s refuses %j, which it would ignore", async ([preset, changes, place, names]) => {
  const { status, body } = await platform.call("/v1/score", {
    scorer: { type: "recipe", preset, ...changes },
    groups: [],
  });
  expect([status, body.error]).toMatchObject([
    400,
    { param: `scorer.${place}`, message: expect.stringContaining(names) },
  ]);
});
