// BFCL's own answers in each form, as they are and spoiled, and ToolRL's ground truths against themselves.
import type { Group } from "../../cli/client/index.ts";
import { type Context, type Report, share } from "./context.ts";

type Fields = Record<string, unknown>;
type Completion = Group["completions"][number];

interface Call {
  name: string;
  arguments: Fields;
}

interface BfclRow {
  id: string;
  function: (Fields & { name: string })[];
  ground_truth: Record<string, Record<string, unknown[]>>[];
}

const json = JSON.stringify;
const lines = (calls: Call[], write: (call: Call) => string): string => calls.map(write).join("\n");
const withParameters = (call: Call): string => json({ name: call.name, parameters: call.arguments });

const FORMS: Record<string, (calls: Call[]) => Completion> = {
  "OpenAI messages": (calls) => [
    {
      role: "assistant",
      content: null,
      tool_calls: calls.map((call) => ({ type: "function", function: { ...call, arguments: json(call.arguments) } })),
    },
  ],
  Hermes: (calls) => lines(calls, (call) => `<tool_call>\n${json(call)}\n</tool_call>`),
  ToolRL: (calls) => `<think>I will call.</think>\n<tool_call>\n${lines(calls, withParameters)}\n</tool_call>`,
  Mistral: (calls) => `[TOOL_CALLS] ${json(calls)}`,
  "Mistral, with [ARGS]": (calls) =>
    calls.map((call) => `[TOOL_CALLS]${call.name}[ARGS]${json(call.arguments)}`).join(""),
  "Llama JSON": (calls) => `<|python_tag|>${calls.map(withParameters).join("; ")}`,
  "Llama tags": (calls) => lines(calls, (call) => `<function=${call.name}>${json(call.arguments)}</function>`),
  "Qwen3-Coder XML": (calls) => lines(calls, xmlCall),
  "Bare JSON": (calls) => json(calls),
  "Fenced JSON": (calls) => `Here are the calls:\n\`\`\`json\n${json(calls, null, 2)}\n\`\`\``,
  "Python list": (calls) => `[${calls.map(pythonCall).join(", ")}]`,
  "Python lines": (calls) => lines(calls, pythonCall),
};

/** Each spoils the last call, or gives nothing where it cannot. */
const CHANGES: Record<string, (call: Call) => Call[] | undefined> = {
  "Fails with a name changed": (call) => [{ ...call, name: `${call.name}x` }],
  "Fails with a value changed": (call) =>
    Object.keys(call.arguments).length > 0 ? [{ ...call, arguments: changed(call.arguments) as Fields }] : undefined,
  "Fails with a call repeated": (call) => [call, call],
};

export async function measure(context: Context): Promise<Report> {
  const differences: string[] = [];
  const rows = context.rows<BfclRow>("tools-bfcl");

  /** How many rows get the verdict. A row that `write` gives nothing for is left out. */
  async function tally(label: string, passed: boolean, write: (row: BfclRow) => Completion | undefined) {
    const cases = rows.flatMap((row) => {
      const completion = write(row);
      return completion === undefined ? [] : [{ row, completion }];
    });
    const results = await context.score(
      { type: "tool_calls", match: "allowed" },
      cases.map(({ row, completion }) => ({ prompt: "", completions: [completion], reference: row.ground_truth })),
    );
    const wrong = results.flatMap(([result], index) =>
      result?.passed === passed ? [] : `${cases[index]?.row.id}, ${label}: ${json(result?.error ?? result?.details)}`,
    );
    differences.push(...wrong);
    return share(cases.length - wrong.length, cases.length);
  }

  const bfcl = [["BFCL's answer as", "Passes", "Passes with its last values, reversed", ...Object.keys(CHANGES)]];
  const silence = [["Where no call is right, a call as", "Fails"]];
  for (const [form, write] of Object.entries(FORMS)) {
    const written = (calls: Call[] | undefined) => (calls?.length ? write(calls) : undefined);
    const cells = [
      await tally(form, true, (row) => written(answerOf(row, 0)) ?? "None of these tools can do that."),
      await tally(`${form}, last values`, true, (row) => written(answerOf(row, -1).reverse())),
    ];
    for (const [change, spoil] of Object.entries(CHANGES)) {
      const spoiled = (row: BfclRow) => {
        const calls = answerOf(row, 0);
        const last = calls.pop();
        const replacement = last && spoil(last);
        return written(replacement && [...calls, ...replacement]);
      };
      cells.push(await tally(`${form}, ${change}`, false, spoiled));
    }
    bfcl.push([form, ...cells]);
    const needless = (row: BfclRow) =>
      row.ground_truth.length > 0 ? undefined : written(row.function.map(({ name }) => ({ name, arguments: {} })));
    silence.push([form, await tally(`${form}, needless`, false, needless)]);
  }
  return { tables: [bfcl, silence, await toolrlTable(context, differences)], differences };
}

async function toolrlTable(context: Context, differences: string[]): Promise<string[][]> {
  const rows = context.rows<{ reward_model: { ground_truth: string } }>("tools-toolrl-verl");
  const groups = rows.map(({ reward_model: { ground_truth } }) => ({
    prompt: "",
    completions: [ground_truth],
    reference: ground_truth,
  }));
  const table = [["ToolRL's ground truths against themselves", "Full marks", "Rows that get them"]];
  for (const [match, full] of [
    ["toolrl", 4],
    ["slca", 1],
    ["exact", 1],
  ] as const) {
    const results = await context.score({ type: "tool_calls", match }, groups);
    const short = results.flatMap(([result], row) =>
      result?.score === full ? [] : `${row}, ${match}: ${json(result)}`,
    );
    differences.push(...short);
    table.push([match, `${full}`, share(rows.length - short.length, rows.length)]);
  }
  return table;
}

/** The answer made of the first, or the last, allowed value of each argument. */
function answerOf(row: BfclRow, choice: 0 | -1): Call[] {
  const pick = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(pick);
    if (typeof value !== "object" || value === null) return value;
    const picked = Object.entries(value).map(([key, allowed]) => [key, pick([allowed].flat().at(choice))]);
    return Object.fromEntries(picked.filter(([, chosen]) => chosen !== ""));
  };
  return row.ground_truth
    .flatMap(Object.entries)
    .map(([name, allowed]) => ({ name, arguments: pick(allowed) as Fields }));
}

/** Changes the first value, however deep it lies, to one that no list of allowed values is likely to have. */
function changed(value: unknown): unknown {
  if (typeof value === "number") return value * 3 + 7919;
  if (Array.isArray(value)) return [changed(value[0]), ...value.slice(1)];
  if (typeof value !== "object" || value === null) return `${value}zq`;
  const [key = "zq", first] = Object.entries(value)[0] ?? [];
  return { ...value, [key]: changed(first) };
}

function xmlCall(call: Call): string {
  const parameters = Object.entries(call.arguments).map(([key, value]) => {
    const text = typeof value === "string" ? value : typeof value === "boolean" ? python(value) : json(value);
    return `<parameter=${key}>\n${text}\n</parameter>\n`;
  });
  return `<tool_call>\n<function=${call.name}>\n${parameters.join("")}</function>\n</tool_call>`;
}

function pythonCall(call: Call): string {
  const keywords = Object.entries(call.arguments).map(([key, value]) => `${key}=${python(value)}`);
  return `${call.name}(${keywords.join(", ")})`;
}

function python(value: unknown): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "string") return `'${json(value).slice(1, -1).replaceAll("'", "\\'")}'`;
  if (Array.isArray(value)) return `[${value.map(python).join(", ")}]`;
  if (typeof value !== "object") return `${value}`;
  const entries = Object.entries(value).map(([key, item]) => `${python(key)}: ${python(item)}`);
  return `{${entries.join(", ")}}`;
}
