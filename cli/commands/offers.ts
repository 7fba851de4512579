import { Command } from "commander";
import { formatUnits } from "../../shared/money/pricing.ts";
import type { Offer } from "../../shared/schemas/prices.ts";
import { withClient } from "../platform/connect.ts";
import { showingDownloads } from "../terminal/progress.ts";
import { type Columns, printRecords } from "../terminal/records.ts";
import { amount } from "./amounts.ts";
import { dataOption, modelArgument } from "./arguments.ts";

interface OfferFlags {
  data: string;
  json?: boolean;
  as?: string;
  inputTokens?: number;
  cachedTokens?: number;
}

const OFFER_COLUMNS: Columns<Offer> = {
  model: ({ name }) => name,
  "input tokens": ({ input_tokens }) => formatUnits(input_tokens),
  "cached tokens": ({ cached_tokens }) => formatUnits(cached_tokens),
};

export function printOffers(offers: Offer[], isJson = false): void {
  const hasSources = offers.some(({ name, model = name }) => model !== name);
  const source: Columns<Offer> = hasSources ? { "stands for": ({ model }) => model ?? "" } : {};
  printRecords(offers, { ...OFFER_COLUMNS, ...source }, isJson);
}

export function offerCommand(signal: AbortSignal): Command {
  return new Command("offer")
    .description("let accounts score with a model, in place of any offer of the same name")
    .argument(
      "<model>",
      "a Hugging Face name, with @revision if wanted, a folder, or s3://BUCKET/PREFIX",
      modelArgument,
    )
    .option("--as <name>", "the org/name to sell it under, which a folder or a prefix needs")
    .option("--input-tokens <price>", "whole units for a million (default: the general price)", amount)
    .option("--cached-tokens <price>", "whole units for a million (default: the general price)", amount)
    .option("--json", "print JSON Lines")
    .addOption(dataOption())
    .action(async (model: string, flags: OfferFlags) => {
      const request = { model, name: flags.as, input_tokens: flags.inputTokens, cached_tokens: flags.cachedTokens };
      const offer = await withClient(flags.data, signal, (client) =>
        showingDownloads(client, client.prices.offerModel(request, { signal })),
      );
      printOffers([offer], flags.json);
    });
}

export function withdrawCommand(signal: AbortSignal): Command {
  return new Command("withdraw")
    .description("take a model off offer")
    .argument("<name>", "the name that it is offered under")
    .addOption(dataOption())
    .action(async (name: string, { data }: OfferFlags) => {
      await withClient(data, signal, (client) => client.prices.withdrawModel(name, { signal }));
    });
}
