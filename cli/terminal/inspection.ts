import { formatBytes, formatCount } from "../../shared/limits.ts";
import type { Inspection } from "../../shared/schemas/inspection.ts";
import { formatTable, printable } from "./table.ts";

export function formatInspection(inspection: Inspection): string {
  const { name, revision, architecture, format, recognised_by, description, labels, memory, problem } = inspection;
  const longest = `${formatCount(inspection.max_tokens)} tokens`;
  const more =
    memory.longest_input_bytes > 0 ? `, and ${formatBytes(memory.longest_input_bytes)} more for ${longest}` : "";
  const facts = [
    ["model", revision ? `${name} at ${revision}` : name],
    ["architecture", architecture],
    ["format", `${format}, by ${recognised_by}`],
    ...Object.entries(description).map(([field, value]) => [`  ${field}`, `${JSON.stringify(value)}`]),
    ...(labels.length > 0 ? [["outputs", labels.join(", ")]] : []),
    ["length", longest],
    ["memory", `${formatBytes(memory.model_bytes)}${more}; the budget is ${formatBytes(memory.budget_bytes)}`],
  ];
  const sections = [formatTable(facts), ...inspection.passages.map(formatPassage)];
  return [...sections, ...(problem ? [`${printable(problem)}\n`] : [])].join("\n");
}

function formatPassage({ text, tokens, reads }: Inspection["passages"][number]): string {
  const readAt = new Map(
    reads.map(({ position, step, asked }) => [
      position,
      ["<- read", step && `for step ${step}`, asked && `(next: ${asked.join(", ")})`].filter(Boolean).join(" "),
    ]),
  );
  const rows = tokens.map(({ id, text }, position) => [
    `${position}`,
    `${id}`,
    JSON.stringify(text),
    readAt.get(position) ?? "",
  ]);
  return `${printable(JSON.stringify(text))}\n\n${formatTable([["position", "id", "token", ""], ...rows], { rightAligned: 2 })}`;
}
