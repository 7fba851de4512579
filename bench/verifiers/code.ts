import { type CodeRow, humanEvalRows, mbppRows, sampleRows } from "./code-rows.ts";
import { type Context, type Report, share } from "./context.ts";

interface AppsRow {
  id: number;
  test_list: { input: string; output: string[] }[];
  samples: { model: string; code: string; is_solved: boolean }[];
}

function appsRows(context: Context): Omit<CodeRow, "script">[] {
  return context.rows<AppsRow>("code-apps-stdio").flatMap(({ id, test_list, samples }) =>
    samples.map(({ model, code, is_solved }) => ({
      id: `apps/${id} ${model}`,
      group: { prompt: "", completions: [code], reference: { cases: test_list } },
      label: is_solved,
    })),
  );
}

/** Verdicts against each set's labels. */
export async function measure(context: Context): Promise<Report> {
  const sets = {
    "HumanEval's solutions": humanEvalRows(context),
    "MBPP's solutions": mbppRows(context),
    "code-samples": sampleRows(context),
    "APPS samples": appsRows(context),
  };
  const table = [["Set", "Agrees with its labels", "Passed only here", "Failed only here", "Null"]];
  const differences: string[] = [];
  for (const [name, rows] of Object.entries(sets)) {
    const results = (
      await context.score(
        "code",
        rows.map(({ group }) => group),
      )
    ).flat();
    const differing = results.flatMap((result, index) =>
      result.passed === rows[index]?.label ? [] : { ...result, id: rows[index]?.id },
    );
    const counts = [true, false, undefined].map(
      (verdict) => `${differing.filter(({ passed }) => passed === verdict).length}`,
    );
    table.push([name, share(rows.length - differing.length, rows.length), ...counts]);
    differences.push(
      ...differing.map(({ id, error, details }) => `${id}: ${error?.message ?? details?.reason ?? "passes"}`),
    );
  }
  return { tables: [table], differences };
}
