import { z } from "zod";
import { countsSchema } from "./counts.ts";
import { modelNameSchema } from "./scorer.ts";

const price = (what: string): z.ZodInt => z.int().min(0).max(1e13).describe(`Micro-units for a million ${what}.`);

const tokenPrices = {
  input_tokens: price("tokens that a model computes"),
  cached_tokens: price("tokens that it finds in the cache"),
};

const pricesSchema = z.object({
  ...tokenPrices,
  checks: price("completions that a verifier scores"),
  sandbox_ms: price("milliseconds that programs run"),
  endpoint_calls: price("calls to a judge or a remote verifier"),
});

export const setPricesSchema = z
  .strictObject(Object.fromEntries(Object.entries(pricesSchema.shape).map(([item, each]) => [item, each.nullish()])))
  .meta({ id: "SetPrices", description: "Those that are left out stay as they are." }) as z.ZodType<SetPricesRequest>;

export const offerSchema = z
  .object({
    name: z.string().describe("What accounts call it."),
    model: z.string().optional().describe("What it stands for. Shown to the operator only."),
    ...tokenPrices,
  })
  .meta({ id: "Offer" });

export const offerRequestSchema = z
  .strictObject({
    model: modelNameSchema,
    name: modelNameSchema.nullish().describe("A name such as `acme/helpful` to sell it under. A folder needs one."),
    input_tokens: tokenPrices.input_tokens.nullish(),
    cached_tokens: tokenPrices.cached_tokens.nullish(),
  })
  .meta({ id: "OfferRequest", description: "A price that is left out follows the general one." });

export const priceListSchema = z
  .object({ prices: pricesSchema, models: z.array(offerSchema).describe("The models on offer, with their prices.") })
  .meta({ id: "PriceList" });

export const estimateSchema = z
  .object({
    cost_micros: z.int().describe("If every component scores every completion, without the time of programs."),
    max_cost_micros: z.int().describe("What would be held. At these prices the charge is never more."),
    usage: countsSchema.describe("What `cost_micros` is for. Only what a group shares counts as cached."),
  })
  .meta({ id: "Estimate" });

export type Prices = z.infer<typeof pricesSchema>;
export type SetPricesRequest = { [Item in keyof Prices]?: number | null | undefined };
export type Offer = z.infer<typeof offerSchema>;
export type OfferRequest = z.infer<typeof offerRequestSchema>;
export type PriceList = z.infer<typeof priceListSchema>;
export type Estimate = z.infer<typeof estimateSchema>;
