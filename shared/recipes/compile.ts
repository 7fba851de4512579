import { RequestError } from "../errors.ts";
import { FormulaMistake, parseFormula, subjectsOf, type Term, termsIn } from "../formula/parse.ts";
import { LIMITS } from "../limits.ts";
import { valueAtKeys } from "../path.ts";
import type { Recipe } from "../schemas/scorer.ts";
import { PRESETS } from "./presets.ts";

export interface CompiledRecipe {
  recipe: Recipe;
  components: string[];
  formula: Term;
  values: Map<string, Term>;
  channels: { name: string; formula: Term; mask: Term | undefined; weight: number }[];
  passed: Term | undefined;
  steps: Term | undefined;
  /** All that the result can depend on. */
  terms: Term[];
}

const MERGED = ["components", "values", "params", "channels", "references"] as const;

/** The recipe with its preset written out. `param` is its place in the request. */
function withPreset({ preset, ...given }: Recipe, param: string): Recipe {
  const own = Object.fromEntries(Object.entries(given).filter(([, value]) => value != null)) as Recipe;
  if (preset == null) return own;
  const base = Object.hasOwn(PRESETS, preset) ? structuredClone(PRESETS[preset]) : undefined;
  if (!base) throw refusal(`${param}.preset`, `there is no such preset; there are ${Object.keys(PRESETS).join(", ")}`);
  // A component takes the place of the preset's value of the same name, and the other way round.
  for (const name of Object.keys(own.components ?? {})) delete base.values?.[name];
  for (const name of Object.keys(own.values ?? {})) delete base.components?.[name];
  const merged = MERGED.filter((field) => base[field]).map((field) => [field, { ...base[field], ...own[field] }]);
  return { ...base, ...own, ...Object.fromEntries(merged) };
}

/** Refuses, with its place, any mistake that shows without scoring. */
export function compileRecipe(given: Recipe, param: string): CompiledRecipe {
  const recipe = withPreset(given, param);
  const names = { components: Object.keys(recipe.components ?? {}), values: Object.keys(recipe.values ?? {}) };
  if (names.components.length > LIMITS.components)
    throw refusal(`${param}.components`, `there can be at most ${LIMITS.components}`);
  const clash = names.values.find((name) => names.components.includes(name));
  if (clash) throw refusal(`${param}.values.${clash}`, "a component has this name too");
  const stray = Object.keys(recipe.references ?? {}).find((name) => !names.components.includes(name));
  if (stray) throw refusal(`${param}.references.${stray}`, "there is no such component");

  function read(source: string, field: string): Term {
    try {
      return parseFormula(source, names);
    } catch (error) {
      if (!(error instanceof FormulaMistake)) throw error;
      const near = JSON.stringify(source.slice(error.position, error.position + 20));
      throw refusal(
        `${param}.${field}`,
        `at position ${error.position + 1} (${near === '""' ? "its end" : near}), ${error.message}`,
      );
    }
  }
  const optional = (source: string | null | undefined, field: string): Term | undefined =>
    source == null ? undefined : read(source, field);
  const values = new Map(
    Object.entries(recipe.values ?? {}).map(([name, source]) => [name, read(source, `values.${name}`)]),
  );
  const channels = Object.entries(recipe.channels ?? {}).map(([name, channel]) => {
    const { formula, mask, weight } =
      typeof channel === "string" ? { formula: channel, mask: null, weight: null } : channel;
    return {
      name,
      formula: read(formula, `channels.${name}`),
      mask: optional(mask, `channels.${name}.mask`),
      weight: weight ?? 1,
    };
  });
  if (recipe.formula == null && channels.length + names.components.length === 0)
    throw refusal(`${param}.formula`, "this field is required");
  const formula =
    optional(recipe.formula, "formula") ??
    (channels.length > 0 ? weightedSum(channels) : read("sum(components)", "formula"));
  const [passed, steps] = [optional(recipe.passed, "passed"), optional(recipe.steps, "steps")];
  const roots = [formula, passed, steps, ...channels.flatMap((channel) => [channel.formula, channel.mask])];
  const terms = reachable(
    roots.filter((root) => root !== undefined),
    values,
    param,
  );
  if (given.preset != null) refuseUnread(given, terms, param);
  return { recipe, components: names.components, formula, values, channels, passed, steps, terms };
}

/** Laid over a preset, a mistyped name would leave the preset's own setting in force. */
function refuseUnread(given: Recipe, terms: Term[], param: string): void {
  const named = terms.flatMap((term) => (term.kind === "component" || term.kind === "value" ? term.name : []));
  const params = terms.flatMap((term) => (term.kind === "fact" && term.name === "params" ? term.path.slice(0, 1) : []));
  for (const [field, read] of [
    ["components", named],
    ["values", named],
    ["params", params],
  ] as const) {
    const unread = Object.keys(given[field] ?? {}).find((name) => !read.includes(name));
    if (unread === undefined) continue;
    const others = [...new Set(read)].join(", ") || "none";
    throw refusal(`${param}.${field}.${unread.slice(0, 64)}`, `no formula reads it; they read ${others}`);
  }
}

function weightedSum(channels: CompiledRecipe["channels"]): Term {
  const place = { text: "The sum of the channels", start: 0 };
  const parts = channels.map(({ formula, mask, weight }): Term => {
    const weighted: Term = {
      ...place,
      kind: "apply",
      name: "*",
      parts: [{ ...place, kind: "literal", value: weight }, formula],
    };
    return mask ? { ...place, kind: "if", parts: [mask, weighted, { ...place, kind: "literal", value: 0 }] } : weighted;
  });
  return { ...place, kind: "apply", name: "sum", parts };
}

function reachable(roots: Term[], values: Map<string, Term>, param: string): Term[] {
  const terms: Term[] = [];
  const isDone = new Map<string, boolean>();
  function visit(root: Term): void {
    for (const term of termsIn(root)) {
      terms.push(term);
      if (term.kind !== "value" || isDone.get(term.name)) continue;
      if (isDone.has(term.name)) throw refusal(`${param}.values.${term.name}`, "it depends on itself");
      isDone.set(term.name, false);
      visit(values.get(term.name) as Term);
      isDone.set(term.name, true);
    }
  }
  roots.forEach(visit);
  return terms;
}

/** A parameter is the same for every completion, so one that is missing and has no fallback is the request's mistake. */
export function refuseMissingParams({ terms, recipe }: CompiledRecipe, params: Record<string, unknown>): void {
  const guards = terms.flatMap((term) =>
    term.kind === "fallback" || term.kind === "has" ? subjectsOf(term.parts[0]) : [],
  );
  const optional = new Set(guards.map(({ text }) => text));
  for (const term of terms) {
    if (term.kind !== "fact" || term.name !== "params" || optional.has(term.text)) continue;
    if ((valueAtKeys(params, term.path) ?? valueAtKeys(recipe.params, term.path)) != null) continue;
    throw refusal(
      `params.${term.path.join(".")}`,
      "the formula needs it; send it, or give it a default in the recipe's params",
    );
  }
}

function refusal(param: string, problem: string): RequestError {
  return new RequestError("invalid_request", `${param}: ${problem}.`, param);
}
