import { Command } from "commander";
import type { Description } from "../../shared/schemas/description.ts";
import { DEFAULT_SAMPLE, type Sample, sampleSchema } from "../../shared/schemas/inspection.ts";
import type { Scorer } from "../../shared/schemas/scorer.ts";
import { withClient } from "../platform/connect.ts";
import { formatInspection } from "../terminal/inspection.ts";
import { showingDownloads } from "../terminal/progress.ts";
import { checked, dataOption, descriptionFile } from "./arguments.ts";
import { scorerArgument } from "./scorer-argument.ts";

interface InspectOptions extends Partial<Sample> {
  step?: string[];
  sample?: Sample;
  description?: Description;
  json?: boolean;
  data: string;
}

export function inspectCommand(signal: AbortSignal): Command {
  const command = new Command("inspect")
    .description("show a model's format and memory, and a sample's text, tokens and read positions")
    .argument("<model>", "a model's name or folder, or a scorer as JSON", scorerArgument)
    .option("--prompt <text>", "the sample's prompt")
    .option("--completion <text>", "its completion")
    .option("--step <text>", "one of its steps; give it once for each", (step, earlier?: string[]) => [
      ...(earlier ?? []),
      step,
    ])
    .option("--reference <text>", "its reference")
    .option("--sample <json>", "the whole sample: prompt, completion, and any reference and tools", (text) =>
      checked(sampleSchema, () => text),
    )
    .option("--description <file>", "try this description, without recording it", descriptionFile)
    .option("--json", "print JSON")
    .addOption(dataOption());
  return command.action((scorer: Scorer, { step, sample, description, json, data, ...fields }: InspectOptions) => {
    if (step && fields.completion !== undefined) command.error("error: give --completion or --step, not both");
    const request = {
      scorer,
      description,
      sample: { ...(sample ?? DEFAULT_SAMPLE), ...fields, ...(step && { completion: { steps: step } }) },
    };
    return withClient(data, signal, async (client) => {
      const inspection = await showingDownloads(client, client.inspectModel(request, { signal }));
      process.stdout.write(json ? `${JSON.stringify(inspection)}\n` : formatInspection(inspection));
    });
  });
}
