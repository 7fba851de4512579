import type { Group } from "../../cli/client/index.ts";
import { GSM8K_MODELS } from "../public-sets.ts";
import { type Context, type Report, share } from "./context.ts";

/** A reference with its completions. Each has a label, and Math-Verify's recorded verdict. */
export interface Problem {
  id: string;
  reference: string;
  completions: { text: string; label: boolean; mathVerify: boolean }[];
}

interface Recorded<Verdict> {
  answer: string;
  math_verify_correct: Verdict;
}
type Solution = { solution: string; is_correct: boolean; math_verify_correct: boolean };

function hardVerify(context: Context, label: boolean): Problem[] {
  return context
    .rows<Recorded<boolean> & { id: string; gold: string; output: string; expected: boolean }>("math-hardverify")
    .filter(({ expected }) => expected === label)
    .map(({ id, gold, output, math_verify_correct }) => ({
      id,
      reference: gold,
      // Its outputs are final answers that were already extracted.
      completions: [{ text: `\\boxed{${output}}`, label, mathVerify: math_verify_correct }],
    }));
}

function sampled(context: Context, folder: string): Problem[] {
  type Row = Recorded<boolean[]> & { completions?: string[]; response?: string[]; score?: boolean[] };
  return context.rows<Row>(folder).map(({ answer, completions, response, score, math_verify_correct }, row) => ({
    id: `row ${row}`,
    reference: answer,
    completions: (completions ?? response ?? []).map((text, index) => ({
      text,
      label: (score ?? math_verify_correct)[index] === true,
      mathVerify: math_verify_correct[index] === true,
    })),
  }));
}

export const SETS = {
  "HardVerify, right answers": (context) => hardVerify(context, true),
  "HardVerify, wrong answers": (context) => hardVerify(context, false),
  MATH500: (context) =>
    context.rows<Recorded<boolean> & { solution: string }>("math-math500").map((row, index) => ({
      id: `row ${index}`,
      reference: row.answer,
      completions: [{ text: row.solution, label: true, mathVerify: row.math_verify_correct }],
    })),
  "GSM8K's solutions": (context) =>
    context
      .rows<{ answer: string } & Record<(typeof GSM8K_MODELS)[number], Solution>>("math-gsm8k-solutions")
      .map((row, index) => ({
        id: `row ${index}`,
        reference: row.answer,
        completions: GSM8K_MODELS.map((model) => row[model]).map((each) => ({
          text: each.solution,
          label: each.is_correct,
          mathVerify: each.math_verify_correct,
        })),
      })),
  "Qwen2.5-Math, 8 samples": (context) => sampled(context, "bon-math-qwen-n8"),
  "Llama 8B, 16 samples (labelled by Math-Verify)": (context) => sampled(context, "bon-math-llama8b-n16"),
  "Beam search, 16 beams (labelled by Math-Verify)": (context) => sampled(context, "bon-math-beam-prm-n16"),
} satisfies Record<string, (context: Context) => Problem[]>;

export function groupOf({ reference, completions }: Problem): Group {
  return { prompt: "", reference, completions: completions.map(({ text }) => text) };
}

export async function measure(context: Context): Promise<Report> {
  const table = [["Set", "Agrees with the label", "Accepted against it", "Unscored", "Math-Verify agrees"]];
  const differences: string[] = [];
  for (const [name, load] of Object.entries(SETS)) {
    const problems = load(context);
    const results = await context.score("math", problems.map(groupOf));
    const rows = problems.flatMap(({ id, reference, completions }, group) =>
      completions.map((completion, index) => ({ id, index, reference, ...completion, ...results[group]?.[index] })),
    );
    const count = (test: (row: (typeof rows)[number]) => boolean): number => rows.filter(test).length;
    const agreeing = count(({ passed, label }) => passed === label);
    const recorded = count(({ mathVerify, label }) => mathVerify === label);
    table.push([
      name,
      share(agreeing, rows.length),
      `${count(({ passed, label }) => passed === true && !label)}`,
      `${count(({ score }) => score === null)}`,
      share(recorded, rows.length),
    ]);
    for (const { id, index, reference, label, passed, details, error } of rows) {
      const shown = JSON.stringify({ reference, answer: details?.answer, error: error?.message });
      if (passed !== label) differences.push(`${name}, ${id}, completion ${index}: labelled ${label}: ${shown}`);
    }
  }
  return { tables: [table], differences };
}
