import { describe, expect, test } from "vitest";
import { startPlatform } from "../support/platform.ts";

const platform = await startPlatform();

async function results(options: object, reference: unknown, completions: unknown[], group = {}) {
  const groups = [{ prompt: "Help.", completions, reference, ...group }];
  return (await platform.score({ type: "tool_calls", ...options }, groups)).groups[0].results;
}

async function scores(...given: Parameters<typeof results>) {
  return (await results(...given)).map(({ score }) => score);
}

const call = (name: string, fields: unknown = {}) => ({ name, arguments: fields });
const tagged = (...calls: object[]) =>
  `<tool_call>\n${calls.map((each) => JSON.stringify(each)).join("\n")}\n</tool_call>`;
const turn = (calls: object[], content: string | null = null) => ({
  role: "assistant",
  content,
  tool_calls: calls.map((each) => ({ id: "1", type: "function", function: each })),
});
const xml = (value: string) => `<function=f>\n<parameter=a>\n${value}\n</parameter>\n</function>`;

const WEATHER = call("weather", { city: "Paris", unit: "C" });
const ROME = call("weather", { city: "Rome", unit: "C" });

describe("exact", () => {
  test("reads every assistant turn, and neither reasoning nor a tool's output", async () => {
    const output = { role: "tool", content: tagged(ROME) };
    const completions = [
      [turn([call("weather", '{"unit": "C", "city": "Paris"}')]), output, turn([ROME]), output, turn([], "Mild.")],
      [{ role: "assistant", function_call: ROME }, turn([], tagged(WEATHER))],
      [turn([WEATHER]), output, turn([], "Mild.")],
      `<think>${tagged(ROME)}</think>${tagged(WEATHER)}`,
    ];
    expect(await scores({}, [WEATHER, ROME], completions)).toEqual([1, 1, 0, 0]);
  });

  test("extra calls fail in any form, but an echo is not one", async () => {
    const extras = [tagged(ROME), tagged(WEATHER), JSON.stringify(ROME), "other(a=1)", "<tool_call>{</tool_call>"];
    const sprayed = [...extras.map((extra) => `${tagged(WEATHER)}\n${extra}`), [turn([WEATHER], tagged(ROME))]];
    expect(await scores({}, [WEATHER], sprayed)).toEqual([0, 0, 0, 0, 0, 0]);
    const echoed = [[turn([WEATHER], tagged(WEATHER))], `weather(city="Paris", unit="C")\n${tagged(WEATHER)}`];
    expect(await scores({}, [WEATHER], echoed)).toEqual([1, 1]);
  });

  test("an empty list wants no call, not even a broken one", async () => {
    const completions = ["I cannot.", tagged(ROME), "<tool_call>{", [turn([call("f", "{")])], "f(a=1)"];
    expect(await scores({}, [], completions)).toEqual([1, 0, 0, 0, 0]);
  });

  test("order counts when asked", async () => {
    const completions = [tagged(WEATHER, ROME), tagged(ROME, WEATHER)];
    expect(await scores({}, [WEATHER, ROME], completions)).toEqual([1, 1]);
    expect(await scores({ ordered: true }, [WEATHER, ROME], completions)).toEqual([1, 0]);
  });

  test("values keep their types and digits, and XML's take the reference's type", async () => {
    const ones = ["f(a=1.0)", xml("1"), "f(a='1')", "f(a=True)", "f(a=[1])", "f(a=1, __proto__=1)"];
    expect(await scores({}, "f(a=1)", ones)).toEqual([1, 1, 0, 0, 0, 0]);
    expect(await scores({}, "f(a='1')", [xml("1"), xml("1.0"), xml('"1"')])).toEqual([1, 0, 0]);
    const long = ["f(a=12345678901234567890)", "f(a=12345678901234567891)"];
    expect(await scores({}, '[{"name": "f", "arguments": {"a": 12345678901234567890}}]', long)).toEqual([1, 0]);
  });

  test("positional arguments are named by the group's tools", async () => {
    const parameters = { type: "object", properties: { city: {}, unit: {} } };
    const tools = [{ type: "function", function: { name: "weather", parameters } }];
    expect(await scores({}, [WEATHER], ["weather('Paris', 'C')", "weather('C', 'Paris')"], { tools })).toEqual([1, 0]);
  });

  test("names the fault of each wrong call", async () => {
    const reference = [WEATHER, call("now"), call("sum", { a: 1 })];
    const [mixed, short, long] = await results({}, reference, [
      tagged(call("sum", { a: 1 }), call("time"), call("weather", { city: "Rome", lang: "en" })),
      tagged(WEATHER, call("now")),
      tagged(...reference, ROME),
    ]);
    expect(mixed.details?.reason).toBe('The argument "city" of "weather" is "Rome", and the reference has "Paris".');
    expect(mixed.details?.problems).toMatchObject([
      { kind: "wrong_value", call: 2, expected: 0, argument: "city" },
      { kind: "missing_argument", call: 2, expected: 0, argument: "unit" },
      { kind: "unknown_argument", call: 2, expected: 0, argument: "lang" },
      { kind: "wrong_name", call: 1, expected: 1 },
    ]);
    expect(short.details).toMatchObject({
      answer: [call("weather", '{"city":"Paris","unit":"C"}'), call("now", "{}")],
      problems: [{ kind: "missing_call", expected: 2 }],
    });
    expect(long.details?.problems).toMatchObject([{ kind: "extra_call", call: 3 }]);
  });
});

describe("allowed", () => {
  const allowed = { match: "allowed" };

  test.each([
    [
      { a: [1, 2], b: [3, ""] },
      ["a=2", "a=1, b=3"],
      ["b=3", "a=3", "a=[1, 2]", "a=1, b=''", "a=1, b=None", "a=1, c=1"],
    ],
    [{ a: ["New York, NY"] }, ["a='new york ny'"], ["a='New York'"]],
    [{ a: ["-1.5", "*"] }, ["a=' -1.5'", "a='*'"], ["a='1.5'", "a='-15'", "a='/'", "a=''"]],
    [{ a: [[1, 2]] }, ["a=(1, 2)"], ["a=[2, 1]", "a=1"]],
    [{ a: [{ x: [1, 2], y: ["", 3] }] }, ["a={'x': 2}"], ["a={'y': 3}", "a={'x': [1, 2]}", "a={'x': 1, 'z': 1}"]],
    [{ a: [[{ x: [1] }, { x: [2] }]] }, ["a=[{'x': 1}, {'x': 2}]"], ["a=[{'x': 1}]"]],
  ])("%j", async (values, right, wrong) => {
    const completions = [...right, ...wrong].map((each) => `f(${each})`);
    for (const reference of [[call("f", values)], [{ f: values }]]) {
      expect(await scores(allowed, reference, completions)).toEqual([...right.map(() => 1), ...wrong.map(() => 0)]);
    }
  });

  test("compares strings exactly when asked", async () => {
    const options = { ...allowed, strict_strings: true };
    expect(await scores(options, [{ f: { a: ["Oslo"] } }], ["f(a='Oslo')", "f(a='oslo')"])).toEqual([1, 0]);
  });

  test("finds the matching that a greedy one misses", async () => {
    const reference = [{ f: { a: [1, 2] } }, { f: { a: [1] } }];
    expect(await scores(allowed, reference, ["[f(a=1), f(a=2)]", "[f(a=2), f(a=2)]"])).toEqual([1, 0]);
  });
});

describe("toolrl", () => {
  const toolrl = { match: "toolrl" };
  const near = call("weather", { city: "Paris", unit: "F", lang: "en" });
  const laidOut = (...parts: string[]) => ["<think>So.</think>", ...parts].join("\n");

  test("scores 6 S / S_max - 3", async () => {
    const completions = [tagged(near), tagged(WEATHER), tagged(WEATHER, ROME), tagged(call("now")), "No."];
    // S is 1 + 2/3 + 1, then 4, then 1/2 + 3, of 4.
    expect(await scores(toolrl, [WEATHER], completions)).toEqual([expect.closeTo(1, 12), 3, 2.25, -3, -3]);
  });

  test("what cannot be read has the lowest score", async () => {
    const completions = [`${tagged(WEATHER)}<tool_call>{</tool_call>`, `<think>${tagged(WEATHER)}`];
    expect(await scores(toolrl, [WEATHER], completions)).toEqual([-3, -3]);
  });

  test("adds 1 for the layout that the reference has", async () => {
    const [right, response] = [laidOut(tagged(WEATHER)), "<response>Hi.</response>"];
    const completions = [right, laidOut(tagged(WEATHER), response), `${right} Bye.`, laidOut(response)];
    expect(await scores(toolrl, right, completions)).toEqual([4, 3, 3, -3]);
    expect(await scores(toolrl, laidOut(response), [laidOut(response), "Hi.", right])).toEqual([4, 3, -3]);
    expect(await scores(toolrl, right, [right.replace("<think>", "")], { prompt: "Help.<think>" })).toEqual([4]);
    const [result] = await results({ ...toolrl, format_reward: false }, right, [right]);
    expect(result).toMatchObject({ score: 3, passed: true, details: { correctness: 3, format: 1 } });
  });
});

describe("slca", () => {
  test("weighs its five terms", async () => {
    const completions = [tagged(call("now")), "No.", "<tool_call></tool_call>", tagged(WEATHER, ROME)];
    const twice = 0.1 + 0.25 * (2 / 3) + 0.15 + 0.2;
    expect(await scores({ match: "slca" }, [WEATHER], completions)).toEqual([0.4, 0, 0, expect.closeTo(twice, 12)]);
    expect(await scores({ match: "slca" }, [], ["No.", tagged(ROME)])).toEqual([1, 0.1]);
  });

  test("gives the advantages of its tool channel", async () => {
    const wordy = call("weather", { city: "Paris", unit: "C", lang: "en", days: 1 });
    const completions = [tagged(WEATHER), tagged(ROME), tagged(wordy, call("a"), call("b"))];
    const groups = [{ prompt: "Help.", completions, reference: [WEATHER] }];
    const response = await platform.score({ type: "tool_calls", match: "slca" }, groups, { advantage: "grpo" });
    expect(response.groups[0].results).toMatchObject([
      { score: 1, passed: true, advantage: expect.closeTo(0.7559, 3) },
      { score: 0.9, passed: false, advantage: expect.closeTo(0.378, 3) },
      { score: 0.5, passed: false, advantage: expect.closeTo(-1.1339, 3) },
    ]);
  });
});

describe("the reference", () => {
  test.each([
    [WEATHER],
    [JSON.stringify([WEATHER])],
    [turn([call("weather", JSON.stringify(WEATHER.arguments))]).tool_calls],
    [[{ role: "user", content: tagged(ROME) }, turn([WEATHER]), turn([], "Mild.")]],
    [`<think>${tagged(ROME)}</think>${tagged(WEATHER)}`],
    [["weather(city='Paris', unit='C')"]],
    ["[{'name': 'weather', 'arguments': {'city': 'Paris', 'unit': 'C'}}]"],
  ])("may be %j", async (reference) => {
    expect(await scores({}, reference, [tagged(WEATHER), tagged(ROME), "No."])).toEqual([1, 0, 0]);
  });

  test.each([
    ["exact", undefined, /no reference/],
    ["exact", "", /no call in it/],
    ["exact", "Call the weather tool.", /no call in it/],
    ["exact", {}, /index 0/],
    ["exact", [WEATHER, 5], /index 1/],
    ["exact", [{ name: "f", argumnets: {} }], /index 0/],
    ["toolrl", "<tool_call>{</tool_call>", /index 0/],
    ["allowed", [WEATHER], /"city" of "weather" must list its values/],
  ])("of %s is broken as %j", async (match, reference, message) => {
    const [result] = await results({ match }, reference, ["No."]);
    expect(result).toMatchObject({ score: null, error: { code: "invalid_reference", fault: "reference" } });
    expect(result.error?.message).toMatch(message);
  });
});

test("huge and deep completions are read to a small verdict", async () => {
  const units = ["[", '{"a":', '{"', "[f(", "f(\n", "f(a=", "f(a=1) ", "a", " ", "\n", "```", "<function=f>", "\0"];
  const runs = units.flatMap((unit) => ["", "<tool_call>"].map((start) => start + unit.repeat(300_000 / unit.length)));
  const wide = tagged(call("weather", { city: "x".repeat(1_000_000) }));
  for (const result of await results({ timeout_ms: 20_000 }, [WEATHER], [...runs, wide, tagged(ROME).repeat(513)])) {
    expect(result).toMatchObject({ score: 0, details: { reason: expect.stringMatching(/call|argument/) } });
    expect(JSON.stringify(result).length).toBeLessThan(20_000);
  }
});
