import type { Group } from "../../cli/client/index.ts";
import type { Context } from "./context.ts";

export interface CodeRow {
  id: string;
  group: Group;
  /** Whether its source says that it passes. */
  label: boolean;
  /** The program with its tests, as one script. */
  script: string;
}

interface HumanEval {
  task_id: string;
  prompt: string;
  entry_point: string;
  test: string;
}

export function humanEvalRows(context: Context): CodeRow[] {
  return context
    .rows<HumanEval & { canonical_solution: string }>("code-humaneval")
    .map((row) => rowOf(row, row.task_id, row.canonical_solution, row.canonical_solution, true));
}

export function sampleRows(context: Context): CodeRow[] {
  return context
    .rows<HumanEval & { model: string; response: string; code: string; is_solved: boolean }>("code-samples")
    .map((row) => rowOf(row, `${row.task_id} ${row.model}`, row.response, row.code, row.is_solved));
}

export function mbppRows(context: Context): CodeRow[] {
  return context
    .rows<{ task_id: number; prompt: string; code: string; test_imports: string[]; test_list: string[] }>("code-mbpp")
    .map((row) => {
      const tests = [...row.test_imports, ...row.test_list];
      const group = { prompt: row.prompt, completions: [row.code], reference: { tests } };
      return { id: `mbpp/${row.task_id}`, group, label: true, script: [row.code, ...tests].join("\n") };
    });
}

function rowOf(
  { prompt, test, entry_point }: HumanEval,
  id: string,
  completion: string,
  code: string,
  label: boolean,
): CodeRow {
  const group = { prompt, completions: [completion], reference: { tests: test, entry_point } };
  return { id, group, label, script: `${prompt}\n${code}\n${test}\ncheck(${entry_point})\n` };
}
