// Agreement with IFEval's own checker, on GPT-4's responses.
import { type Context, type Report, share } from "./context.ts";

const MODES = ["strict", "loose"] as const;

type Row = {
  key: number;
  prompt: string;
  response: string;
  instruction_id_list: string[];
  kwargs: Record<string, unknown>[];
} & Record<`${(typeof MODES)[number]}_follow_instruction_list`, boolean[]>;

export async function measure(context: Context): Promise<Report> {
  const rows = context.rows<Row>("if-ifeval");
  const groups = rows.map(({ prompt, response, instruction_id_list, kwargs }) => ({
    prompt,
    completions: [response],
    reference: { instruction_id_list, kwargs },
  }));
  const table = [["IFEval mode", "Prompts that agree", "Instructions that agree"]];
  const differences: string[] = [];
  for (const mode of MODES) {
    const results = await context.score({ type: "instructions", mode }, groups);
    let [prompts, instructions] = [0, 0];
    for (const [index, row] of rows.entries()) {
      const result = results[index]?.[0];
      const verdicts = (result?.details?.instructions ?? []) as { passed: boolean; reason?: string }[];
      const labels = row[`${mode}_follow_instruction_list`];
      if (result?.passed === labels.every(Boolean)) prompts++;
      for (const [at, label] of labels.entries()) {
        const ours = result?.error?.message ?? verdicts[at]?.reason ?? "Followed.";
        if (verdicts[at]?.passed === label) instructions++;
        else differences.push(`${row.key} ${mode} ${row.instruction_id_list[at]}: labelled ${label}. ${ours}`);
      }
    }
    const total = rows.reduce((sum, row) => sum + row.instruction_id_list.length, 0);
    table.push([mode, share(prompts, rows.length), share(instructions, total)]);
  }
  return { tables: [table], differences };
}
