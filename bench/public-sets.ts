// How each public set is loaded and scored, and its groups as written by hand from the raw rows, without the readers.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Group, Scorer } from "../cli/client/index.ts";
import type { Message } from "../shared/schemas/group.ts";
import type { ColumnMapping } from "../shared/schemas/mapping.ts";

export interface PublicSet<Row = never> {
  folder: string;
  /** By default rows.jsonl, which the expected groups always come from. */
  file?: string;
  /** Columns to add first, for what a set keeps outside its rows. */
  added?(row: Row, folder: string): object;
  columns?: ColumnMapping;
  scorer: Scorer;
  group_by?: string;
  advantage?: "grpo";
  group(row: Row): Group;
}

type Texts<Names extends string> = Record<Names, string>;
type Lists<Names extends string> = Record<Names, string[]>;

const CHAT_MODEL: Scorer = { type: "model", model: resolve("test/fixtures/checkpoints/qwen3"), truncate: true };
export const GSM8K_MODELS = ["6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification"] as const;
const HUMANEVAL_TESTS = { tests: "test", entry_point: "entry_point" };

function shareGptTurn({ from, value }: Texts<"from" | "value">): Message {
  if (from === "function_call") {
    return { role: "assistant", content: "", tool_calls: [{ type: "function", function: JSON.parse(value) }] };
  }
  return { role: from === "human" ? "user" : from === "gpt" ? "assistant" : "tool", content: value };
}

function sweAgentTurn({ role, content, tool_calls, tool_call_ids }: Message): Message {
  return { role, content, tool_calls, tool_call_id: (tool_call_ids as string[] | undefined)?.[0] };
}

const bestOfN = (folder: string): PublicSet<Texts<"problem" | "answer"> & Lists<"completions">> => ({
  folder,
  scorer: "math",
  advantage: "grpo",
  group: (row) => ({ prompt: row.problem, completions: row.completions, reference: row.answer }),
});

const preference = (folder: string): PublicSet<Texts<"prompt" | "chosen" | "rejected">> => ({
  folder,
  scorer: CHAT_MODEL,
  group: (row) => ({ prompt: row.prompt, completions: [row.chosen, row.rejected] }),
});

const toolRl = (
  file: string,
): PublicSet<{ prompt: Message[]; extra_info: Texts<"output">; reward_model: Texts<"ground_truth"> }> => ({
  folder: "tools-toolrl-verl",
  file,
  columns: { completion: "extra_info.output" },
  scorer: { type: "tool_calls", match: "toolrl" },
  group: (row) => ({
    prompt: row.prompt,
    completions: [row.extra_info.output],
    reference: row.reward_model.ground_truth,
  }),
});

export const PUBLIC_SETS: PublicSet[] = [
  {
    folder: "agent-sharegpt-glaive",
    scorer: CHAT_MODEL,
    group: (row: { conversations: Texts<"from" | "value">[]; tools: string }) => ({
      prompt: "",
      completions: [row.conversations.map(shareGptTurn)],
      tools: JSON.parse(row.tools).map((tool: unknown) => ({ type: "function", function: tool })),
    }),
  },
  {
    folder: "agent-swe-traj",
    scorer: CHAT_MODEL,
    group: (row: { traj: { history: Message[] } }) => ({
      prompt: "",
      completions: [row.traj.history.map(sweAgentTurn)],
    }),
  },
  {
    folder: "agent-taubench",
    scorer: { type: "tool_calls", match: "slca" },
    group_by: "task_id",
    advantage: "grpo",
    group: (row: { traj: Message[]; info: { task: { actions: { name: string; kwargs: unknown }[] } } }) => ({
      prompt: "",
      completions: [row.traj],
      reference: row.info.task.actions.map(({ name, kwargs }) => ({ name, arguments: kwargs })),
    }),
  },
  bestOfN("bon-math-beam-prm-n16"),
  bestOfN("bon-math-llama8b-n16"),
  {
    folder: "bon-math-qwen-n8",
    columns: { reference: "answer" },
    scorer: "math",
    advantage: "grpo",
    group: (row: Texts<"question" | "answer"> & Lists<"response">) => ({
      prompt: row.question,
      completions: row.response,
      reference: row.answer,
    }),
  },
  {
    folder: "code-apps-stdio",
    columns: { prompt: "description", completions: "samples[*].code", reference: { cases: "test_list" } },
    scorer: "code",
    group: (row: { description: string; samples: Texts<"code">[]; test_list: unknown }) => ({
      prompt: row.description,
      completions: row.samples.map(({ code }) => code),
      reference: { cases: row.test_list },
    }),
  },
  {
    folder: "code-humaneval",
    columns: { completion: "canonical_solution", reference: HUMANEVAL_TESTS },
    scorer: "code",
    group: (row: Texts<"prompt" | "canonical_solution" | "test" | "entry_point">) => ({
      prompt: row.prompt,
      completions: [row.canonical_solution],
      reference: { tests: row.test, entry_point: row.entry_point },
    }),
  },
  {
    folder: "code-mbpp",
    columns: { completion: "code", reference: { tests: "test_list" } },
    scorer: "code",
    group: (row: Texts<"prompt" | "code"> & Lists<"test_list">) => ({
      prompt: row.prompt,
      completions: [row.code],
      reference: { tests: row.test_list },
    }),
  },
  {
    folder: "code-samples",
    columns: { reference: HUMANEVAL_TESTS },
    scorer: "code",
    group: (row: Texts<"prompt" | "response" | "test" | "entry_point">) => ({
      prompt: row.prompt,
      completions: [row.response],
      reference: { tests: row.test, entry_point: row.entry_point },
    }),
  },
  {
    folder: "if-ifeval",
    columns: { reference: { instruction_id_list: "instruction_id_list", kwargs: "kwargs" } },
    scorer: "instructions",
    group: (row: Texts<"prompt" | "response"> & { instruction_id_list: unknown; kwargs: unknown }) => ({
      prompt: row.prompt,
      completions: [row.response],
      reference: { instruction_id_list: row.instruction_id_list, kwargs: row.kwargs },
    }),
  },
  {
    folder: "math-gsm8k-solutions",
    columns: { completion: GSM8K_MODELS.map((name) => `${name}.solution`), reference: "answer" },
    scorer: "math",
    advantage: "grpo",
    group: (row: Texts<"question" | "answer"> & Record<(typeof GSM8K_MODELS)[number], Texts<"solution">>) => ({
      prompt: row.question,
      completions: GSM8K_MODELS.map((name) => row[name].solution),
      reference: row.answer,
    }),
  },
  {
    folder: "math-hardverify",
    scorer: "math",
    group: (row: Texts<"question" | "output" | "gold">) => ({
      prompt: row.question,
      completions: [row.output],
      reference: row.gold,
    }),
  },
  {
    folder: "math-math500",
    columns: { completion: "solution" },
    scorer: "math",
    group: (row: Texts<"problem" | "solution" | "answer">) => ({
      prompt: row.problem,
      completions: [row.solution],
      reference: row.answer,
    }),
  },
  preference("pref-llmbar"),
  preference("pref-rewardbench-math"),
  {
    folder: "sql-spider",
    added: (row: Texts<"db_id">, folder) => ({ schema: readFileSync(join(folder, "db", `${row.db_id}.sql`), "utf8") }),
    columns: { completions: "predictions.*", reference: { query: "query", schema: "schema" } },
    scorer: "sql",
    group: (row: Texts<"question" | "query" | "schema"> & { predictions: Texts<string> }) => ({
      prompt: row.question,
      completions: Object.values(row.predictions),
      reference: { query: row.query, schema: row.schema },
    }),
  },
  {
    folder: "steps-processbench",
    scorer: CHAT_MODEL,
    group: (row: Texts<"problem"> & Lists<"steps">) => ({ prompt: row.problem, completions: [{ steps: row.steps }] }),
  },
  toolRl("rows.jsonl"),
  toolRl("rows.parquet"),
];
