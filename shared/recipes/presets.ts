import type { Recipe, Scorer } from "../schemas/scorer.ts";

/** Where a preset cannot know the scorer, it reads a number from the completion's metadata until it is given one. */
const fields = (...names: string[]): Record<string, Scorer> =>
  Object.fromEntries(names.map((path) => [path, { type: "field", path }]));
const correct = "math";
const nearLeast = (cost: string): string => `2 * sigmoid((least_${cost} - ${cost}) / max(least_${cost}, 1))`;

const DEFINITIONS: Record<string, Omit<Recipe, "type">> = {
  dapo_overlong: {
    about: "DAPO's penalty: 0 until the last `buffer` tokens before `max_length`, then falling to -1.",
    components: { correct },
    params: { max_length: 20_480, buffer: 4096 },
    values: { penalty: "clamp((params.max_length - params.buffer - tokens) / params.buffer, -1, 0)" },
    formula: "correct + penalty",
  },
  g_ra: {
    about: "G-RA: step rewards count only where the outcome reaches a threshold. The threshold is ours.",
    components: fields("outcome"),
    params: { threshold: 0 },
    values: { step_rewards: "metadata.step_rewards" },
    formula: "outcome >= params.threshold ? outcome + sum(step_rewards) : outcome",
  },
  slim_searcher: {
    about:
      "SlimSearcher: a right answer, discounted by its tool cost and length against the least among the right ones. Dividing by at least 1 is ours.",
    components: { correct },
    values: {
      cost: "metadata.tool_cost ?? tool_calls",
      least_cost: "group_min(cost, correct > 0)",
      least_tokens: "group_min(tokens, correct > 0)",
    },
    formula: `correct > 0 ? correct * ${nearLeast("cost")} * ${nearLeast("tokens")} : 0`,
  },
  hdpo: {
    about:
      "HDPO: accuracy, and among right answers only, few tool calls. Its authors use GRPO with an epsilon of 1e-6. Taking a found answer for good format is ours.",
    components: { correct },
    values: { format: "has(correct.details.answer)" },
    channels: {
      accuracy: "0.9 * correct + 0.1 * format",
      efficiency: { formula: "1 / (tool_calls + 1)", mask: "correct > 0", weight: 0.15 },
    },
    formula: "0.9 * correct + 0.1 * format",
  },
  lead: {
    about:
      "LEAD: nearness to the mean length of the right answers. Its authors update the weight over training; send it in params. The blend and its default are ours.",
    components: { correct },
    params: { shortest: 1000, longest: 8000, efficiency_weight: 0.5 },
    values: {
      target:
        "group_count(correct > 0) > 0 ? clamp(group_mean(tokens, correct > 0), params.shortest, params.longest) : params.longest",
      efficiency: "max(-1, 1 - abs(tokens - target) / target)",
    },
    formula: "(1 - params.efficiency_weight) * correct + params.efficiency_weight * efficiency",
  },
  e1: {
    about:
      "e1: a right answer counts if it is shorter than `effort` times the mean. Taking the mean over right answers is ours.",
    components: { correct },
    params: { effort: 1 },
    values: { effort: "metadata.effort ?? params.effort" },
    formula: "correct > 0 && tokens < effort * group_mean(tokens, correct > 0) ? correct : 0",
  },
  firm_editing: {
    about:
      "FIRM for edits: execution, scaled by consistency. Each is a rating from 1 to 5: give a judge `scale: [1, 5]` and `normalize: false`.",
    components: fields("execution", "consistency"),
    formula: "execution / 5 * (0.6 + 0.4 * consistency / 5)",
  },
  firm_generation: {
    about: "FIRM for generation: following the instruction, scaled by quality. Each is from 0 to 1.",
    components: fields("instruction", "quality"),
    formula: "instruction * (0.4 + 0.6 * quality)",
  },
  ssl: {
    about: "SSL: correctness, and a bonus by tiers of closeness from 0 to 1. The bonus and the tiers' bounds are ours.",
    components: { correct, ...fields("closeness") },
    params: { bonus: 0.2, tiers: 4 },
    formula: "correct + params.bonus * ceil(params.tiers * clamp(closeness, 0, 1)) / params.tiers",
  },
  hierarchical_gating: {
    about:
      "As in ChatShopBuddy, quality counts only past correctness, and few tool calls only past a quality threshold. The terms and constants are ours.",
    components: { correct, ...fields("quality") },
    params: { threshold: 0.7, quality_weight: 0.5, efficiency_weight: 0.1 },
    values: { efficiency: "quality >= params.threshold ? 1 / (tool_calls + 1) : 0" },
    formula: "correct > 0 ? correct + params.quality_weight * quality + params.efficiency_weight * efficiency : 0",
  },
  slca: {
    about: "SLCA: the tool calls and the summary are two channels, each with its own advantage.",
    components: { tool: { type: "tool_calls", match: "slca" }, ...fields("summary") },
    channels: { tool: "tool", summary: "summary" },
  },
  potential_shaping: {
    about:
      "Robo-Dopamine's shaping of a list of progress values, the first before any step. The best policy is kept only with zero_final, which counts the last potential as 0.",
    params: { gamma: 0.98, done: 0.95, zero_final: false },
    values: {
      progress: "metadata.progress",
      shaped: "(but_first(progress) >= params.done) + params.gamma * but_first(progress) - but_last(progress)",
    },
    steps: "shaped",
    formula: "sum(shaped) - (params.zero_final ? params.gamma * last(progress) : 0)",
  },
  ask_f1: {
    about:
      "Ask-F1: the harmonic mean of the distinct blockers found over the questions asked, and over the blockers present.",
    components: fields("found", "questions", "blockers"),
    formula: "found > 0 ? 2 * found / (questions + blockers) : 0",
  },
  ensemble: {
    about: "The mean of two or more components that you give, less their sample deviation. They should share a scale.",
    params: { caution: 1 },
    formula: "mean(components) - params.caution * std(components)",
  },
  verpo: {
    about: "VeRPO: tests weighted by difficulty, and a full pass discounted by its turns. Its advantage is Dr. GRPO's.",
    components: { dense: { type: "code", partial_credit: "verpo" } },
    params: { discount: 0.95 },
    formula: "dense + dense.passed * params.discount ** turns",
    passed: "dense.passed",
  },
};

export const PRESETS: Record<string, Recipe> = Object.fromEntries(
  Object.entries(DEFINITIONS).map(([name, recipe]) => [name, { type: "recipe", ...recipe }]),
);
