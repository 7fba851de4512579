import { z } from "zod";
import { messageOf } from "../../../shared/errors.ts";
import { formatCount } from "../../../shared/limits.ts";
import { validate } from "../../../shared/schemas/validate.ts";
import { brokenReference, excerpt, type Prepare, readReference } from "../verifier.ts";
import { KINDS, type Rule } from "./kinds.ts";

const MAX_ANSWER_CHARACTERS = 1_000_000;

const referenceSchema = z.object({
  instruction_id_list: z.array(z.string()).min(1).max(256),
  kwargs: z.array(z.record(z.string(), z.unknown()).nullable()),
});

export const prepare: Prepare<"instructions"> = (options, task) => {
  const instructions = readInstructions(task.reference);
  return {
    check({ text }) {
      const unfit = unfitness(text);
      const readings = options.mode === "loose" && !unfit ? looseReadings(text) : [];
      const verdicts = instructions.map(({ id, rule }) => {
        const reason = unfit ?? rule(text);
        const passed = reason === undefined || readings.some((reading) => rule(reading) === undefined);
        return passed ? { id, passed } : { id, passed, reason };
      });
      const broken = verdicts.filter(({ passed }) => !passed);
      const passed = broken.length === 0;
      return {
        score: options.partial_credit ? (verdicts.length - broken.length) / verdicts.length : Number(passed),
        passed,
        details: {
          answer: text.trim() ? excerpt(text) : null,
          ...(!passed && { reason: broken[0]?.reason }),
          instructions: verdicts,
        },
      };
    },
  };
};

function readInstructions(reference: unknown): { id: string; rule: Rule }[] {
  const form = "{instruction_id_list, kwargs}, as in IFEval";
  const { instruction_id_list: ids, kwargs } = readReference(referenceSchema, reference, form);
  if (ids.length !== kwargs.length) {
    throw brokenReference(
      `instruction_id_list has ${ids.length} entries and kwargs has ${kwargs.length}. Give each instruction its own, {} if it takes none.`,
    );
  }
  return ids.map((id, index) => {
    const kind = Object.hasOwn(KINDS, id) ? KINDS[id] : undefined;
    if (!kind) {
      const known = Object.keys(KINDS).join(", ");
      throw brokenReference(`The instruction ${JSON.stringify(excerpt(id, 80))} is unknown. Use one of ${known}.`);
    }
    const given = Object.entries(kwargs[index] ?? {}).filter(([, value]) => value !== null);
    try {
      return { id, rule: validate(kind, Object.fromEntries(given)) };
    } catch (error) {
      throw brokenReference(`Correct kwargs[${index}], the arguments of ${id}. ${messageOf(error)}`);
    }
  });
}

/** Why a text follows no instruction at all. Silence would otherwise meet every prohibition. */
function unfitness(text: string): string | undefined {
  if (text.trim() === "") return "The answer is empty.";
  if (text.length <= MAX_ANSWER_CHARACTERS) return undefined;
  return `The answer has more than ${formatCount(MAX_ANSWER_CHARACTERS)} characters.`;
}

/** The text without its first line, its last line or its asterisks, in every combination. */
function looseReadings(text: string): string[] {
  const lines = text.split("\n");
  const cuts = [lines.slice(1), lines.slice(0, -1), lines.slice(1, -1)].map((kept) => kept.join("\n").trim());
  const readings = new Set([...cuts, ...[text, ...cuts].map((cut) => cut.replaceAll("*", ""))]);
  return [...readings].filter((reading) => reading !== text && reading.trim() !== "");
}
