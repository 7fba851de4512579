import { RequestError } from "../../shared/errors.ts";
import { parseModelName } from "../../shared/model-name.ts";
import {
  type Offer,
  type OfferRequest,
  offerRequestSchema,
  offerSchema,
  type PriceList,
  priceListSchema,
  type SetPricesRequest,
  setPricesSchema,
} from "../../shared/schemas/prices.ts";
import { type Caller, OPERATOR } from "../env.ts";
import type { Tariff } from "../prices/price-records.ts";
import { pullModelRoute } from "./pull-model.ts";
import type { AccountRoute, Route } from "./route.ts";

function listOf({ prices, offers }: Tariff, { account }: Caller): PriceList {
  const models = [...offers.values()];
  return { prices, models: account === OPERATOR ? models : models.map(({ model, ...shown }) => shown) };
}

const listPricesRoute: AccountRoute<undefined, PriceList> = {
  operation: "listPrices",
  method: "get",
  path: "/v1/prices",
  summary: "List the prices, and the models on offer",
  description: "In whole micro-units for a million. A request's cost is summed exactly, and rounded up once.",
  access: "account",
  scopes: ["read", "score"],
  answer: priceListSchema,
  errors: [],
  inAccount: async (_, { prices, caller }) => listOf(await prices.current(), caller),
};

const setPricesRoute: AccountRoute<SetPricesRequest, PriceList> = {
  operation: "setPrices",
  method: "post",
  path: "/v1/prices",
  summary: "Set prices",
  description: "A request pays the prices that held when it began.",
  access: "operator",
  body: setPricesSchema,
  example: { input_tokens: 80_000, cached_tokens: 20_000 },
  answer: priceListSchema,
  errors: ["storage_failed"],
  inAccount: async (given, { prices, caller }) => listOf(await prices.set(given), caller),
};

const offerModelRoute: AccountRoute<OfferRequest, Offer> = {
  operation: "offerModel",
  method: "post",
  path: "/v1/offers",
  summary: "Put a model on offer",
  description: "It replaces any offer of the same name. A model that is new is fetched and loaded first.",
  access: "operator",
  body: offerRequestSchema,
  example: { model: "Skywork/Skywork-Reward-V2-Qwen3-0.6B", input_tokens: 100_000 },
  answer: offerSchema,
  errors: pullModelRoute.errors,
  async inAccount(given, { prices, models, caller }) {
    const source = parseModelName(given.model, "model");
    const { kind, name } = given.name == null ? source : parseModelName(given.name, "name");
    if (kind !== "hub" || !name.includes("/")) {
      const message =
        "name: give one in the form org/name, which is how accounts name a model. A folder or a prefix needs one.";
      throw new RequestError("invalid_request", message, "name");
    }
    if (!(await models.recorded(source))) await models.pull(source, undefined, caller);
    const { input_tokens = null, cached_tokens = null } = given;
    return prices.offer({ name, model: source.name, input_tokens, cached_tokens });
  },
};

const withdrawModelRoute: AccountRoute<undefined, Offer> = {
  operation: "withdrawModel",
  method: "delete",
  path: "/v1/offers/{name}",
  summary: "Take a model off offer",
  description: "The name is URL-encoded, its slash too. Answers with what was withdrawn.",
  access: "operator",
  answer: offerSchema,
  errors: ["not_found", "storage_failed"],
  inAccount: (_, { prices, inUrl }) => prices.withdraw(inUrl.name ?? ""),
};

export const PRICE_ROUTES: Route[] = [listPricesRoute, setPricesRoute, offerModelRoute, withdrawModelRoute];
