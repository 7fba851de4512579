import { Command } from "commander";
import { formatCount } from "../../shared/limits.ts";
import type { Model, PullRequest } from "../../shared/schemas/models.ts";
import { withClient } from "../platform/connect.ts";
import { showingDownloads } from "../terminal/progress.ts";
import { type Columns, printRecords } from "../terminal/records.ts";
import { dataOption, descriptionFile, modelArgument } from "./arguments.ts";
import { inspectCommand } from "./inspect.ts";
import { offerCommand, withdrawCommand } from "./offers.ts";

interface ModelsOptions extends Pick<PullRequest, "description"> {
  data: string;
  json?: boolean;
}

const COLUMNS: Columns<Model> = {
  model: ({ name }) => name,
  revision: ({ name, revision }) => revision ?? (name.startsWith("s3://") ? "(bucket)" : "(folder)"),
  architecture: ({ architecture }) => architecture,
  format: ({ format }) => format,
  tokens: ({ max_tokens }) => formatCount(max_tokens),
  pulled: ({ pulled_at }) => pulled_at.slice(0, 10),
};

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
  else printRecords(models, COLUMNS, isJson);
}
