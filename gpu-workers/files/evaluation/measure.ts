import { hash } from "node:crypto";
import { excerptOf } from "../../../shared/audit/excerpt.ts";
import { Casebook, type ScoredRow } from "../../../shared/evaluations/casebook.ts";
import type { FileAnswers, MeasureCall } from "../../../shared/file-protocol.ts";
import type { Mark } from "../../../shared/metrics/cases.ts";
import { evaluate } from "../../../shared/metrics/evaluate.ts";
import type { Row } from "../../../shared/rows/row.ts";
import type { ProbeExample } from "../../../shared/schemas/audits.ts";
import type { Blobs } from "../blobs.ts";
import { RowStore, type StoredRow } from "./row-pages.ts";
import { scoredRows } from "./scored-rows.ts";

/** The rows are read twice and never held: what each counts towards is known only once all have been measured. */
export async function measure(call: MeasureCall, blobs: Blobs): Promise<FileAnswers["measure"]> {
  const casebook = new Casebook(call.task, call.scorers.length);
  for await (const scored of scoredRows(call, blobs)) casebook.add(scored, promptOf(scored.row));
  const scorers = evaluate(call.task, casebook.cases);

  const metrics = scorers.map((each) => each.metrics);
  const examples = metrics.flatMap((each) =>
    each.task === "audit" ? each.probes.flatMap((probe) => probe.examples) : [],
  );
  const exampleRows = new Set(examples.map(({ row }) => row));
  const store = new RowStore(call.to, scorers.length, blobs);
  for await (const scored of scoredRows(call, blobs)) {
    if (exampleRows.has(scored.row.index)) for (const example of examples) illustrate(example, scored);
    await store.add(storedRow(scored, casebook.marksOf(scored, metrics)));
  }
  return { scorers, bytes: await store.finish() };
}

function promptOf(row: Row): string | undefined {
  return "group" in row && row.group.prompt.length > 0
    ? hash("md5", JSON.stringify(row.group.prompt), "base64")
    : undefined;
}

function illustrate(example: ProbeExample, { row, completions }: ScoredRow): void {
  if (example.row !== row.index || !("group" in row)) return;
  const [original, altered] = [example.original, example.index].map((index) => completions[index]?.completion);
  example.excerpt = excerptOf(row.group.prompt, original ?? "", altered ?? "");
}

function storedRow({ row, subset, completions }: ScoredRow, marks: Mark[][]): StoredRow {
  const { prompt = null, reference } = "group" in row ? row.group : {};
  return {
    ...{ row: row.index, id: row.id, subset, step: completions[0]?.told.step, prompt, reference },
    problem: "problem" in row ? row.problem : undefined,
    completions: completions.map(({ completion, told, probe, original, results }, index) => ({
      ...{ completion, wrong_steps: told.wrongSteps, probe, original },
      label: (completions[original ?? index] as (typeof completions)[number]).told.label,
      scorers: results.map((result, scorer) => ({ result, ...(marks[scorer]?.[index] as Mark) })),
    })),
  };
}
