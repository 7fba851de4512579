import { type Command, InvalidArgumentError, Option } from "commander";
import {
  chooseSchema,
  countBudgetSchema,
  policyObjectSchema,
  policySchema,
  SEARCH_LIMITS,
} from "../../shared/schemas/search-policies.ts";
import { searchRequestSchema } from "../../shared/schemas/search-requests.ts";
import type { Scorer, SearchRequest } from "../client/index.ts";
import type { ShowFlags } from "../searches/show-search.ts";
import { amount } from "./amounts.ts";
import { checked, dataOption, finiteNumber, wholeNumber } from "./arguments.ts";
import { paramsOption } from "./batch-options.ts";
import { type MappingFlags, withMappingOptions } from "./mapping-options.ts";
import { scorerArgument } from "./scorer-argument.ts";

export interface SearchFlags
  extends MappingFlags,
    ShowFlags,
    Pick<SearchRequest, "generator" | "policy" | "params" | "parallel" | "passes" | "choose"> {
  data: string;
  prompt?: string;
  reference?: string;
  rankerReference?: string;
  candidate?: string[];
  groupBy?: string;
  ranker?: Scorer;
  verifier?: Scorer;
  passThreshold?: number;
  drawCost?: number;
  verifyCost?: number;
  maxCost?: number;
  maxDraws?: number;
  maxVerifications?: number;
  maxSeconds?: number;
  maxCharge?: number;
  promptBudget?: SearchRequest["prompt_budget"];
  trace: boolean;
  detach?: boolean;
}

const POLICIES = policyObjectSchema.options.map(({ shape }) => shape.type.value).join(", ");

export function withSearchOptions(command: Command): Command {
  command
    .optionsGroup("One prompt, in place of a file:")
    .option("--prompt <text>", "the prompt")
    .option("--reference <text>", "what the verifier checks against")
    .option("--ranker-reference <text>", "the same for the ranker")
    .option("--candidate <text>", "a candidate; repeatable", (text, before: string[] = []) => [...before, text])
    .optionsGroup("A file:");
  withMappingOptions(command)
    .option("--group-by <column>", "rows with the same value are one prompt's (default: adjacent rows of one prompt)")
    .optionsGroup("The search:")
    .option("--generator <endpoint>", "draw candidates from this endpoint; or JSON with its options", (text) =>
      checked(searchRequestSchema.shape.generator, () => nameOrJson(text)),
    )
    .option("--ranker <scorer>", "the cheap scorer, which orders the candidates", scorerArgument)
    .option("--verifier <scorer>", "the dear one, which says whether one passes", scorerArgument)
    .option("--pass-threshold <score>", "the verifier's least score that passes", finiteNumber)
    .option("--policy <policy>", `one of ${POLICIES}; or JSON with its options`, (text) =>
      checked(policySchema, () => nameOrJson(text)),
    )
    .addOption(paramsOption())
    .option("--parallel <n>", "a prompt's verifications at once (default: 1)", wholeNumber(1, SEARCH_LIMITS.parallel))
    .option("--passes <n>", "how many that pass to find (default: 1)", wholeNumber(1, SEARCH_LIMITS.drawsOfPrompt))
    .addOption(new Option("--choose <by>", "the best of several that pass").choices(chooseSchema.options))
    .optionsGroup("Costs, and budgets for all the prompts together:")
    .option(
      "--draw-cost <cost>",
      "of drawing and ranking a candidate, in any unit (default: estimated)",
      positiveNumber,
    )
    .option("--verify-cost <cost>", "of verifying one, in the same unit", positiveNumber)
    .option("--max-cost <cost>", "in that unit, or else in whole units of money", positiveNumber)
    .option("--max-draws <n>", "the most candidates to draw", wholeNumber(0))
    .option("--max-verifications <n>", "the most to verify", wholeNumber(0))
    .option("--max-seconds <n>", "the longest to search", positiveNumber)
    .option("--max-charge <amount>", "the most that the platform may charge, in whole units", amount)
    .option("--prompt-budget <json>", "max_cost, max_draws and max_verifications for each prompt", (text) =>
      checked(countBudgetSchema, () => text),
    )
    .optionsGroup("Output:");
  return withShowOptions(command)
    .option("--no-trace", "show progress, and not each draw and verdict")
    .addOption(new Option("--detach", "start it, print its id and leave").conflicts(["json", "table", "out"]))
    .addOption(dataOption());
}

export function withShowOptions(command: Command): Command {
  return command
    .addOption(new Option("--json", "print JSON even on a terminal").conflicts("table"))
    .addOption(new Option("--table", "print the table even when the output is not a terminal").conflicts("out"))
    .option("--out <file>", "write the JSON to this file");
}

/** All of a request but its prompts. */
export function settingsOf(flags: SearchFlags): SearchRequest {
  const { generator, ranker, verifier, policy, params, parallel, passes, choose, drawCost, verifyCost } = flags;
  if ((drawCost === undefined) !== (verifyCost === undefined)) {
    throw new Error("Give both --draw-cost and --verify-cost, or neither to have them estimated.");
  }
  const costs = drawCost === undefined || verifyCost === undefined ? undefined : { draw: drawCost, verify: verifyCost };
  // Estimated costs are in micro-units, and the command takes money in whole units.
  const scaled = (most: number | null | undefined): number | null | undefined =>
    costs || most == null ? most : Number((most * 1e6).toPrecision(15));
  return {
    ...{ generator, ranker, verifier, policy, params, parallel, passes, choose, costs },
    pass_threshold: flags.passThreshold,
    budget: {
      max_cost: scaled(flags.maxCost),
      max_draws: flags.maxDraws,
      max_verifications: flags.maxVerifications,
      max_seconds: flags.maxSeconds,
      max_cost_micros: flags.maxCharge,
    },
    prompt_budget: flags.promptBudget && { ...flags.promptBudget, max_cost: scaled(flags.promptBudget.max_cost) },
  };
}

function nameOrJson(text: string): string {
  return text.trimStart().startsWith("{") ? text : JSON.stringify(text);
}

function positiveNumber(text: string): number {
  if (finiteNumber(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number above zero.");
}
