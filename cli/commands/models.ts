import { Command } from "commander";
import { formatCount } from "../../shared/limits.ts";
import type { Model, PullRequest } from "../../shared/schemas/models.ts";
import { withClient } from "../platform/connect.ts";
import { showingDownloads } from "../terminal/progress.ts";
import { formatTable } from "../terminal/table.ts";
import { dataOption, descriptionFile, modelArgument } from "./arguments.ts";
import { inspectCommand } from "./inspect.ts";
import { offerCommand, withdrawCommand } from "./offers.ts";

interface ModelsOptions extends Pick<PullRequest, "description"> {
  data: string;
  json?: boolean;
}

export function modelsCommand(signal: AbortSignal): Command {
  const models = new Command("models").description("fetch, list, inspect and offer models");
  models
    .command("pull")
    .description("fetch a model, or move it to its latest revision")
    .argument(
      "<model>",
      "a Hugging Face name, with @revision if wanted, a folder, or s3://BUCKET/PREFIX",
      modelArgument,
    )
    .option("--description <file>", "read it as this JSON file says, from now on", descriptionFile)
    .option("--no-description", "drop the description that it was pulled with")
    .option("--json", "print JSON Lines")
    .addOption(dataOption())
    .action((name: string, { description, data, json }: ModelsOptions) =>
      withClient(data, signal, async (client) => {
        print([await showingDownloads(client, client.pullModel(name, { description, signal }))], json);
      }),
    );
  models
    .command("list")
    .description("list the models that have been used or pulled")
    .option("--json", "print JSON Lines")
    .addOption(dataOption())
    .action(({ data, json }: ModelsOptions) =>
      withClient(data, signal, async (client) => print((await client.listModels({ signal })).models, json)),
    );
  return models.addCommand(inspectCommand(signal)).addCommand(offerCommand(signal)).addCommand(withdrawCommand(signal));
}

function print(models: Model[], isJson = false): void {
  if (models.length === 0) console.error('No models yet. Fetch one with "rewardline models pull ORG/NAME".');
  else if (isJson) for (const model of models) console.log(JSON.stringify(model));
  else {
    const rows = models.map(({ name, revision, architecture, format, max_tokens, pulled_at }) => [
      name,
      revision ?? (name.startsWith("s3://") ? "(bucket)" : "(folder)"),
      architecture,
      format,
      formatCount(max_tokens),
      pulled_at.slice(0, 10),
    ]);
    process.stdout.write(formatTable([["model", "revision", "architecture", "format", "tokens", "pulled"], ...rows]));
  }
}
