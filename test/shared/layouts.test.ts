import { stringify } from "csv-stringify/sync";
import { describe, expect, test } from "vitest";
import { cellAt } from "../../shared/rows/cells.ts";
import { describeMapping } from "../../shared/rows/mapping.ts";
import { read } from "../support/reading.ts";

const system = (content: string) => ({ role: "system", content });
const user = (content: string) => ({ role: "user", content });
const assistant = (content: string) => ({ role: "assistant", content });
const tool = { type: "function", function: { name: "add", parameters: {} } };
const call = { id: "c1", type: "function", function: { name: "add", arguments: '{"a": 1}' } };
const calling = [
  { role: "assistant", content: null, tool_calls: [call] },
  { role: "tool", tool_call_id: "c1", content: "2" },
  assistant("It is 2."),
];
const history = [
  { ...system("Fix it."), agent: "main" },
  { ...assistant("As an example, ls"), agent: "main", is_demo: true },
  { ...user("The issue"), agent: "main" },
  { ...assistant("Look"), agent: "main", thought: "Look", action: "add 1", tool_calls: [call] },
  { role: "tool", content: "2", agent: "main", tool_call_ids: ["c1"] },
];
const sweGroup = {
  prompt: [system("Fix it."), assistant("As an example, ls"), user("The issue")],
  completions: [[{ ...assistant("Look"), tool_calls: [call] }, calling[1]]],
};

describe.for<[string, string, object, object]>([
  [
    "one completion",
    "completions",
    { unique_id: "a", Question: "Q", "Model Output": "A", gold: "1" },
    { id: "a", prompt: "Q", completions: ["A"], reference: "1" },
  ],
  [
    "many completions",
    "completions",
    { prompt: [user("Q")], completions: ["A", "B"], answer: "1" },
    { prompt: [user("Q")], completions: ["A", "B"], reference: "1" },
  ],
  [
    "messages that await their completions",
    "completions",
    { messages: [user("Q")], responses: ["A"] },
    { prompt: [user("Q")], completions: ["A"] },
  ],
  [
    "chosen and rejected",
    "preference",
    { system: "S", question: "Q", rejected: "B", chosen: "A" },
    { prompt: [system("S"), user("Q")], completions: ["A", "B"] },
  ],
  [
    "RewardBench 2's lists",
    "rewardbench2",
    { prompt: "Q", chosen: ["A", "B"], rejected: ["C"], num_correct: 2 },
    { prompt: "Q", completions: ["A", "B", "C"] },
  ],
  [
    "PRMBench's altered steps",
    "prmbench",
    { question: "Before", modified_question: "Q", modified_process: ["A", "B"], idx: "a" },
    { id: "a", prompt: "Q", completions: [{ steps: ["A", "B"] }] },
  ],
  [
    "a preference whose conversations repeat the prompt",
    "preference",
    {
      prompt: "Q",
      chosen: [user("Q"), assistant("A")],
      rejected: [user("Q"), assistant("B")],
      messages: [user("Q"), assistant("A")],
    },
    { prompt: [user("Q")], completions: [[assistant("A")], [assistant("B")]] },
  ],
  [
    "OpenAI's messages",
    "messages",
    { messages: [system("S"), user("Q"), ...calling], tools: [tool] },
    { prompt: [system("S"), user("Q")], completions: [calling], tools: [tool] },
  ],
  [
    "ShareGPT",
    "sharegpt",
    {
      system: "S",
      conversations: [
        { from: "human", value: "Q" },
        { from: "function_call", value: '{"name": "add", "arguments": {"a": 1}}' },
        { from: "observation", value: "2" },
        { from: "gpt", value: "A" },
      ],
      tools: JSON.stringify([tool.function]),
    },
    {
      prompt: [system("S"), user("Q")],
      completions: [
        [
          { ...assistant(""), tool_calls: [{ type: "function", function: { name: "add", arguments: { a: 1 } } }] },
          { role: "tool", content: "2" },
          assistant("A"),
        ],
      ],
      tools: [tool],
    },
  ],
  [
    "verl",
    "verl",
    { data_source: "gsm8k", prompt: [user("Q")], reward_model: { ground_truth: "1" }, responses: ["A", "B"] },
    { prompt: [user("Q")], completions: ["A", "B"], reference: "1", metadata: { data_source: "gsm8k" } },
  ],
  [
    "ProcessBench",
    "processbench",
    { id: "a", problem: "Q", steps: ["One.", "Two."], label: 1 },
    { id: "a", prompt: "Q", completions: [{ steps: ["One.", "Two."], metadata: { label: 1 } }] },
  ],
  [
    "tau-bench",
    "tau-bench",
    {
      task_id: "t",
      reward: 1,
      trial: 2,
      info: { task: { actions: [{ name: "add", kwargs: { a: 1 } }] } },
      traj: [user("Q"), ...calling],
    },
    {
      id: "t",
      prompt: "",
      completions: [{ messages: [user("Q"), ...calling], metadata: { reward: 1, trial: 2 } }],
      reference: [{ name: "add", arguments: { a: 1 } }],
    },
  ],
  ["a .traj document", "swe-agent", { environment: "main", trajectory: [], history }, sweGroup],
  ["a .traj document in a row", "swe-agent", { name: "a", traj: { history } }, { id: "a", ...sweGroup }],
])("%s", ([, layout, row, group]) => {
  test("is recognised, and the mapping that is shown reads it again", async () => {
    const { groups, mapping, warnings } = await read([row]);
    expect([mapping.layout, groups, warnings]).toEqual([layout, [group], []]);
    expect(await read([row], mapping)).toMatchObject({ groups: [group], mapping });
  });

  test("is the same as an indented document and as CSV", async () => {
    expect((await read(JSON.stringify(row, null, 2))).groups).toEqual([group]);
    expect((await read(stringify([row], { header: true }))).groups).toEqual([group]);
  });
});

test("rows in the API's own names may mix its forms, and their mapping is empty", async () => {
  const rows = [
    { prompt: "Q", completion: "A" },
    { prompt: "Q", completions: ["B"], reference: 1 },
  ];
  const { groups, mapping } = await read(rows);
  expect(groups).toEqual([{ prompt: "Q", completions: ["A"] }, rows[1]]);
  expect(mapping).toEqual({ layout: "completions", columns: {} });
  expect((await read(rows, mapping)).groups).toEqual(groups);
});

test("a list under a name for one completion is many", async () => {
  const { rows } = await read([{ question: "Q", response: ["A", "B"] }]);
  expect(rows).toMatchObject([{ group: { completions: ["A", "B"] }, isSingle: false }]);
});

test("optional fields are read from rows that come after the sampled ones", async () => {
  const conversations = [user("Q"), assistant("A")];
  const { groups } = await read([...Array(150).fill({ conversations }), { conversations, system: "S", tools: [tool] }]);
  expect(groups.at(-1)).toEqual({ prompt: [system("S"), user("Q")], completions: [[assistant("A")]], tools: [tool] });
});

test("a mapping takes paths, lists of paths and objects", async () => {
  const row = { Task: "Q", "a.b": "S", samples: [{ code: "A" }, { code: "B" }], by: { x: "C", y: "D" }, test: ["T"] };
  const columns = { prompt: "task", system: "a.b", completions: "samples[*].code", reference: { tests: "test" } };
  const { groups, mapping, rows } = await read([row], { columns });
  expect(groups).toEqual([{ prompt: [system("S"), user("Q")], completions: ["A", "B"], reference: { tests: ["T"] } }]);
  expect(describeMapping(mapping)).toBe(
    "the layout completions: system=a.b, prompt=Task, completions=samples[*].code, reference.tests=test",
  );
  expect(cellAt(rows[0].cells, "by.*")).toEqual(["C", "D"]);
  const listed = await read([row], { columns: { prompt: "", completion: ["by.y", "samples[0].code"] } });
  expect(listed.groups).toEqual([{ prompt: "", completions: ["D", "A"] }]);
});

test("a mapped column may be missing from the first row, and an empty path reads none", async () => {
  const rows = [
    { prompt: "Q", completion: "A", id: 1 },
    { prompt: "Q", completion: "B", label: "1" },
  ];
  expect((await read(rows, { columns: { reference: "label", id: "" } })).groups).toEqual([
    { prompt: "Q", completions: ["A"] },
    { prompt: "Q", completions: ["B"], reference: "1" },
  ]);
});

test.for<[object, object, string]>([
  [{ instruction: "", input: "", output: "" }, {}, 'prompt could be any of "instruction", "input"'],
  [{ prompt: "", response: "", output: "" }, {}, '--map completion=COLUMN, or in the API with the mapping {"columns"'],
  [{ problem: "", solution: "" }, {}, "No column is known to hold the completion"],
  [{ prompt: "", response: "", chosen: "", rejected: "" }, {}, "layouts completions and preference"],
  [{ Question: "", QUESTION: "", response: "" }, {}, "have the same name"],
  [{ prompt: "", completion: "" }, { columns: { reference: "anser" } }, 'no column "anser"'],
  [{ prompt: "", completion: "" }, { layout: "sharegpt" }, 'no column "conversations"'],
])("%j with %j is refused with its columns", async ([row, mapping, cause]) => {
  const error = await read([row], mapping).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "invalid_request", message: expect.stringContaining(cause) });
  expect(error.message).toContain(`columns are "${Object.keys(row).join('", "')}".`);
});

test("of two possible references neither is taken, and both are named", async () => {
  const { groups, warnings } = await read([{ prompt: "Q", completion: "A", gt: "1", answer: "2" }]);
  expect(groups).toEqual([{ prompt: "Q", completions: ["A"] }]);
  expect(warnings).toEqual([expect.stringMatching(/"answer", "gt".*--map reference=/)]);
});

test("a row that does not fit the mapping fails alone, with its id and a null for each completion", async () => {
  const good = { id: 1, question: "Q", responses: ["A", "B"] };
  const { rows } = await read([good, { id: 2, responses: ["A", "B"] }, { ...good, responses: 5 }, [], good]);
  expect(rows).toMatchObject([
    { group: { id: 1 } },
    { place: "Line 2", id: 2, completions: 2, problem: 'The row has no "question".' },
    { place: "Line 3", problem: '"responses" is not a list.' },
    { place: "Line 4", problem: expect.stringContaining("is an object") },
    { index: 4, group: { id: 1 } },
  ]);
});

test("a row with no prompt, or no reply, says so", async () => {
  expect((await read([{ text: "Q", response: "A" }])).groups[0]).toMatch(/no prompt.*"text", "response"/);
  expect((await read([{ messages: [user("Q")] }])).groups[0]).toMatch(/no message from the assistant/);
});
