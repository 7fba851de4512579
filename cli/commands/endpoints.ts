import { Command, Option } from "commander";
import { ENDPOINT_DEFAULTS, type Endpoint } from "../../shared/schemas/endpoints.ts";
import { withClient } from "../platform/connect.ts";
import { type Columns, printRecords } from "../terminal/records.ts";
import { dataOption, wholeNumber } from "./arguments.ts";
import { readSecret, type SecretFlags } from "./secrets.ts";

interface AddOptions extends SecretFlags {
  data: string;
  model?: string;
  maxConcurrency: number;
  timeoutMs: number;
  retries: number;
}

const COLUMNS: Columns<Endpoint> = {
  endpoint: ({ name }) => name,
  url: ({ url }) => url,
  model: ({ model }) => model ?? "",
  secret: ({ has_secret }) => (has_secret ? "stored" : "none"),
  "at once": ({ max_concurrency }) => `${max_concurrency}`,
  timeout: ({ timeout_ms }) => `${timeout_ms} ms`,
  retries: ({ retries }) => `${retries}`,
};

export function endpointsCommand(signal: AbortSignal): Command {
  const endpoints = new Command("endpoints").description("register judges and verifiers of your own");
  endpoints
    .command("add")
    .description("register an endpoint, or replace the one of that name")
    .argument("<name>")
    .argument("<url>", "the base of an OpenAI-compatible API, or a verifier's URL")
    .addOption(new Option("--secret-env <variable>", "read the secret from this variable").conflicts("secretStdin"))
    .option("--secret-stdin", "read the secret from standard input")
    .option("--model <name>", "the model to ask for")
    .option("--max-concurrency <n>", "calls at once", wholeNumber(1), ENDPOINT_DEFAULTS.max_concurrency)
    .option("--timeout-ms <n>", "the time that one attempt may take", wholeNumber(1), ENDPOINT_DEFAULTS.timeout_ms)
    .option("--retries <n>", "attempts after the first", wholeNumber(0), ENDPOINT_DEFAULTS.retries)
    .addOption(dataOption())
    .action(async (name: string, url: string, options: AddOptions) => {
      const { model, maxConcurrency: max_concurrency, timeoutMs: timeout_ms, retries } = options;
      const secret = await readSecret(options, signal);
      const request = { name, url, secret, model, max_concurrency, timeout_ms, retries };
      const added = await withClient(options.data, signal, (client) => client.addEndpoint(request, { signal }));
      printRecords([added], COLUMNS);
    });
  endpoints
    .command("list")
    .description("list the endpoints")
    .option("--json", "print JSON Lines")
    .addOption(dataOption())
    .action(async ({ data, json }: { data: string; json?: boolean }) => {
      const found = (await withClient(data, signal, (client) => client.listEndpoints({ signal }))).endpoints;
      if (found.length === 0) console.error('No endpoints yet. Add one with "rewardline endpoints add NAME URL".');
      else printRecords(found, COLUMNS, json);
    });
  endpoints
    .command("remove")
    .description("remove an endpoint and its secret")
    .argument("<name>")
    .addOption(dataOption())
    .action(async (name: string, { data }: { data: string }) => {
      await withClient(data, signal, (client) => client.removeEndpoint(name, { signal }));
    });
  return endpoints;
}
