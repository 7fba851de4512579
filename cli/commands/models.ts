import { Command } from "commander";
import { formatCount } from "../../shared/limits.ts";
import type { Model } from "../../shared/schemas/models.ts";
import { withClient } from "../platform/connect.ts";
import { showingDownloads } from "../terminal/progress.ts";
import { formatTable } from "../terminal/table.ts";
import { dataOption, modelArgument } from "./arguments.ts";

interface ModelsOptions {
  data: string;
  json?: boolean;
}

export function modelsCommand(signal: AbortSignal): Command {
  const models = new Command("models").description("fetch and list models");
  models
    .command("pull")
    .description("fetch a model, or move it to its latest revision")
    .argument("<model>", "a Hugging Face name, with @revision if wanted, or a folder", modelArgument)
    .option("--json", "print JSON Lines")
    .addOption(dataOption())
    .action((name: string, { data, json }: ModelsOptions) =>
      withClient(data, signal, async (client) => {
        print([await showingDownloads(client, client.pullModel(name, { signal }))], json);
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
  return models;
}

function print(models: Model[], isJson = false): void {
  if (models.length === 0) console.error('No models yet. Fetch one with "rewardline models pull ORG/NAME".');
  else if (isJson) for (const model of models) console.log(JSON.stringify(model));
  else {
    const rows = models.map(({ name, revision, architecture, max_tokens, pulled_at }) => [
      name,
      revision ?? "(folder)",
      architecture,
      formatCount(max_tokens),
      pulled_at.slice(0, 10),
    ]);
    process.stdout.write(formatTable([["model", "revision", "architecture", "tokens", "pulled"], ...rows]));
  }
}
