import { Command } from "commander";
import { formatUnits } from "../../shared/money/pricing.ts";
import { COUNTED } from "../../shared/schemas/counts.ts";
import type { PriceList, SetPricesRequest } from "../../shared/schemas/prices.ts";
import { withClient } from "../platform/connect.ts";
import { formatTable } from "../terminal/table.ts";
import { amount } from "./amounts.ts";
import { dataOption } from "./arguments.ts";
import { printOffers } from "./offers.ts";

interface PricesFlags {
  data: string;
  json?: boolean;
  inputTokens?: number;
  cachedTokens?: number;
  checks?: number;
  sandboxMs?: number;
  endpointCalls?: number;
}

function print(list: PriceList, isJson = false): void {
  if (isJson) {
    console.log(JSON.stringify(list));
    return;
  }
  const rows = COUNTED.map((item) => [item.replace("_", " "), formatUnits(list.prices[item])]);
  process.stdout.write(`${formatTable([["a million", "price"], ...rows])}\n`);
  if (list.models.length === 0) console.log("No models are on offer.");
  else printOffers(list.models);
}

export function pricesCommand(signal: AbortSignal): Command {
  const prices = new Command("prices").description("list and set prices");
  prices
    .command("list")
    .description("list the prices, and the models on offer")
    .option("--json", "print JSON")
    .addOption(dataOption())
    .action(async ({ data, json }: PricesFlags) =>
      print(await withClient(data, signal, (client) => client.prices.list({ signal })), json),
    );
  prices
    .command("set")
    .description("set prices, in whole units for a million; the others stay as they are")
    .option("--input-tokens <price>", "of tokens that a model computes", amount)
    .option("--cached-tokens <price>", "of tokens that it finds in the cache", amount)
    .option("--checks <price>", "of completions that a verifier scores", amount)
    .option("--sandbox-ms <price>", "of milliseconds that programs run", amount)
    .option("--endpoint-calls <price>", "of calls to a judge or a remote verifier", amount)
    .option("--json", "print JSON")
    .addOption(dataOption())
    .action(async (flags: PricesFlags) => {
      const given: SetPricesRequest = {
        input_tokens: flags.inputTokens,
        cached_tokens: flags.cachedTokens,
        checks: flags.checks,
        sandbox_ms: flags.sandboxMs,
        endpoint_calls: flags.endpointCalls,
      };
      if (COUNTED.every((item) => given[item] === undefined)) throw new Error("Give a price, as in --checks 2.50.");
      print(await withClient(flags.data, signal, (client) => client.prices.set(given, { signal })), flags.json);
    });
  return prices;
}
