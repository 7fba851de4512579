import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { allowedValues, matchCalls } from "../../gpu-workers/verifiers/tool-calls/compare.ts";
import { wholeLiteral } from "../../gpu-workers/verifiers/tool-calls/literals.ts";
import { findCalls } from "../../gpu-workers/verifiers/tool-calls/text-forms.ts";

const vocabulary = { isKnown: (name: string) => name === "geo.find", parameters: new Map([["geo.find", ["city"]]]) };

/** As plain data, with null for a call that cannot be read. */
function read(text: string): unknown {
  const { marked, unmarked } = findCalls(text, vocabulary);
  return JSON.parse(JSON.stringify([...marked, ...unmarked]));
}

const FIND = { name: "geo.find", arguments: { city: "Oslo", top: 3 } };
const NOW = { name: "now", arguments: {} };
const [find, now, given] = [FIND, NOW, FIND.arguments].map((value) => JSON.stringify(value));

test.each([
  `<tool_call>\n${find}\n</tool_call>\n<tool_call>\n${now}\n</tool_call>`,
  `<tool_call>\n{"name": "geo.find", "parameters": ${given}}\n{"name": "now"}\n</tool_call>`,
  `Let me look.<tool_call>${find}</tool_call><tool_call>${now}`,
  `<tool_calls><tool_call>${find}</tool_call><tool_call>${now}</tool_call></tool_calls>`,
  `<tool_call>\n\`\`\`json\n[${find}, ${now}]\n\`\`\`\n</tool_call>`,
  `[TOOL_CALLS] [${find}, ${now}] One moment.`,
  `[TOOL_CALLS]geo.find[ARGS]${given}[TOOL_CALLS]now[CALL_ID]a1b2c3d4e[ARGS]{}`,
  `<|python_tag|>{"type": "function", "name": "geo.find", "parameters": ${given}}; ${now}`,
  `<function=geo.find>${given}</function><function=now>{}</function>`,
  "<tool_call>\n<function=geo.find>\n<parameter=city>\nOslo\n</parameter>\n<parameter=top>\n3\n</parameter>\n</function>\n</tool_call>\n<tool_call>\n<function=now>\n</function>\n</tool_call>",
  `${find}\n${now}`,
  `Sure:\n\`\`\`json\n${JSON.stringify([FIND, NOW], null, 2)}\n\`\`\`\nDone.`,
  JSON.stringify({ tool_calls: [{ function: { name: "geo.find", arguments: given } }, { function: NOW }] }),
  `[{"geo.find": ${given}}, {"now": {}}]`,
  "I will use [geo.find(city='Oslo', top=3), now()] here.",
  '```python\ngeo.find(\n  "Oslo",\n  top = 3,\n)  # first\n```\n```python\nnow()\n```',
  "geo.find(city='Oslo', top=3), now()",
  "<|tool_call_start|>[geo.find(city='Oslo', top=3), now()]<|tool_call_end|>",
  `Thought: I will look.\nAction: geo.find\nAction Input: ${given}\n**Action:** now\n**Action Input:** \`\`\`json\n{}\n\`\`\``,
  '```tool_code\nprint(geo.find(city="Oslo", top=3))\n```\n```tool_code\nprint(default_api.now())\n```',
  '```tool_code\n# both\ngeo.find(city="Oslo", top=3)\nnow()\n```',
  `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>geo.find\n\`\`\`json\n${given}\n\`\`\`<｜tool▁call▁end｜>\n<｜tool▁call▁begin｜>now<｜tool▁sep｜>{}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
  `<|tool_calls_section_begin|><|tool_call_begin|>functions.geo.find:0<|tool_call_argument_begin|>${given}<|tool_call_end|><|tool_call_begin|>functions.now:1<|tool_call_argument_begin|>{}<|tool_call_end|><|tool_calls_section_end|>`,
  "<tool_call>geo.find\n<arg_key>city</arg_key>\n<arg_value>Oslo</arg_value>\n<arg_key>top</arg_key><arg_value>3</arg_value>\n</tool_call>\n<tool_call>now</tool_call>",
  `<|channel|>commentary to=functions.geo.find <|constrain|>json<|message|>${given}<|call|><|start|>assistant to=functions.now<|channel|>commentary json<|message|>{}`,
  `assistantcommentary to=functions.geo.find json${given}assistantcommentary to=functions.now json{}`,
])("reads %j", (text) => {
  expect(read(text)).toEqual([FIND, NOW]);
});

test.each([
  "",
  "I would not call geo.find(city='Oslo') for that.",
  "geo.find(city='Oslo') is not what you need.",
  "No `<tool_call>` is needed.",
  '{"name": "Ada", "age": 36}',
  '{"name": "geo.find", "description": "Finds.", "parameters": {"type": "object"}}',
  "sqrt(2)",
  "The interval is [f(a), f(b)].",
  "```python\nimport app\napp.run(debug=True)\n```",
  `<response>You could send ${find}.</response>`,
  "[TOOL_CALLS] []",
  "Action: wait for the user.",
  "Action: None\nAction Input: None",
  "Harmony writes to=functions.now in its header.",
])("finds no call in %j", (text) => {
  expect(read(text)).toEqual([]);
});

test.each([
  "<tool_call></tool_call>",
  "<tool_call>find Oslo</tool_call>",
  '<tool_call>{"name": "now", "arguments": {}</tool_call>',
  "<tool_call>{'name': 'now', 'arguments': {}}</tool_call>",
  '<tool_call>{"name": "now", "arguments": [1]}</tool_call>',
  '<tool_call>{"name": "now", "zone": "UTC"}</tool_call>',
  '{"name": "now", "arguments": {"zone": "UT',
  "<function=now>\n<parameter=zone>\nUTC\n</parameter>\n",
  "[now(zone=__import__('os').getcwd())]",
  "geo.find(top=1 + 2)",
  "geo.find(top=1, top=2)",
  "geo.find('Oslo', 3)",
  "geo.find('Oslo', city='Rome')",
  "<｜tool▁call▁begin｜>function<｜tool▁sep｜>now",
  "Action: geo.find\nAction Input: Oslo",
  "```tool_code\nprint(geo.find(city=name))\n```",
  "<tool_call>now<arg_key>zone</arg_key><arg_value>UT",
  "<|channel|>analysis to=python code<|message|>1 + x",
])("cannot read %j", (text) => {
  expect(read(text)).toEqual([null]);
});

// The values are those of Python's ast.literal_eval.
test.each([
  [String.raw`'a\'b\n\x41\u00e9\U0001F600\101\d'`, "a'b\nAé😀A\\d"],
  [String.raw`r'\n'`, "\\n"],
  ['"""a\n"b" c"""', 'a\n"b" c'],
  ["[-1.5e3, +2, .5, 1_000, 3.]", [-1500, 2, 0.5, 1000, 3]],
  ["((), (1), (1,), (True, None))", [[], 1, [1], [true, null]]],
  ["{1: {'a': [False]},}", { 1: { a: [false] } }],
])("reads the literal %s", (text, value) => {
  expect(wholeLiteral(text)).toEqual(value);
});

describe("properties", () => {
  const markup = fc.constantFrom("</tool_call>", "<tool_call>", "[TOOL_CALLS]", "```", "<response>", "f(a=1)", '"}');
  const values = fc.oneof(fc.jsonValue({ maxDepth: 3 }), markup);

  test("any arguments come back from the JSON forms, markup among them", () => {
    const property = fc.property(fc.dictionary(fc.string(), values), (fields) => {
      const text = JSON.stringify({ name: "f", arguments: fields });
      // Integers beyond a double's precision become strings.
      fc.pre(!/\d{16}/.test(text));
      for (const form of [text, `<tool_call>${text}</tool_call>`, `[TOOL_CALLS][${text}]`]) {
        expect(read(form)).toEqual([JSON.parse(text)]);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test("no text makes the reader throw, or lose the call before it", () => {
    const pieces = fc.oneof(markup, fc.constantFrom(..."[]{}()'\"\\\n,=:𝐀\0", "<function=f>", "<parameter=a>", "f("));
    const property = fc.property(fc.string({ unit: pieces, maxLength: 30, size: "max" }), (text) => {
      expect(findCalls(`<tool_call>${now}</tool_call>${text}`, vocabulary).marked[0]).toEqual(NOW);
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });

  test("the matching is as large as the best of all assignments", () => {
    const best = ([first, ...rest]: number[][], free: number[]): number =>
      first === undefined
        ? 0
        : Math.max(
            best(rest, free),
            ...free.map((value, at) => (first.includes(value) ? 1 + best(rest, free.toSpliced(at, 1)) : 0)),
          );
    const lists = fc.array(fc.subarray([0, 1, 2, 3], { minLength: 1 }), { maxLength: 5 });
    const property = fc.property(lists, fc.array(fc.nat(3), { maxLength: 5 }), (allowed, chosen) => {
      const calls = (all: unknown[]) => all.map((a) => ({ name: "f", arguments: { a } }));
      expect(matchCalls(calls(allowed), calls(chosen), allowedValues(false)).size).toBe(best(allowed, chosen));
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});
