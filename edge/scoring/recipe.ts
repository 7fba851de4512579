import { fingerprintOf, refuseOtherFingerprint } from "../../shared/fingerprint.ts";
import { jsonIn } from "../../shared/json.ts";
import { priced, totalOf, type Use } from "../../shared/money/pricing.ts";
import { valueAt } from "../../shared/path.ts";
import { type CompiledRecipe, compileRecipe, refuseMissingParams } from "../../shared/recipes/compile.ts";
import { GroupRun, TOKENIZER } from "../../shared/recipes/group-run.ts";
import { type Completion, countCompletions, type Group } from "../../shared/schemas/group.ts";
import type { Result } from "../../shared/schemas/score.ts";
import { type Plan, type Planner, planParts, type Scored } from "./plan.ts";
import { planTokenizer } from "./tokenizer.ts";
import type { Work } from "./work.ts";

/** Goes up with any change to how a formula is evaluated. */
const FORMULA_VERSION = 2;

interface Part {
  needsWholeGroups: boolean;
  run(groups: Group[]): Promise<Pick<Scored, "results" | "uses" | "details">>;
}

export const planRecipe: Planner<"recipe"> = async (given, planning) => {
  const compiled = compileRecipe(given, planning.param);
  const { components = {}, ...fields } = compiled.recipe;
  const { about, details, tokenizer: tokenizerName, ...scoring } = fields;
  const { plans, definitions, ...inherited } = await planParts(components ?? {}, "components", planning);
  const tokenizer = tokenizerName == null ? undefined : await planTokenizer(tokenizerName, planning);
  const checks = (count: number): Use => priced({ checks: count }, planning.tariff.prices);
  const readsGroup = compiled.terms.some(({ kind }) => kind === "group");
  return {
    definition: { ...fields, components: definitions },
    needsWholeGroups: inherited.needsWholeGroups || readsGroup,
    rewardNames: (isGdpo) =>
      compiled.channels.length > 0 ? compiled.channels.map(({ name }) => name) : isGdpo ? compiled.components : [],
    checkParams(params) {
      refuseMissingParams(compiled, params);
      inherited.checkParams(params);
    },
    // One check more, for the tokenizer, or for a formula that needs no component.
    mostPicos: (group) =>
      [...plans].reduce(
        (sum, [name, plan]) => sum + plan.mostPicos(groupFor(name, group, compiled)),
        checks(group.completions.length).picos,
      ),
    async quote(groups, work) {
      const quotes = [...plans].map(([name, plan]) =>
        plan.quote(
          groups.map((group) => groupFor(name, group, compiled)),
          work,
        ),
      );
      const own = checks(tokenizer || plans.size === 0 ? countCompletions(groups) : 0);
      return totalOf([own, ...(await Promise.all(quotes))]);
    },
    async run(groups, work, expected) {
      const settings = await work.settingsOfEach(plans);
      const fingerprints = Object.entries(settings).map(([name, { fingerprint }]) => [name, fingerprint]);
      const fingerprint = await fingerprintOf([
        FORMULA_VERSION,
        scoring,
        // Their order counts only for a formula that takes them as a list.
        /\bcomponents\b/.test(JSON.stringify(scoring)) ? fingerprints : Object.fromEntries(fingerprints),
        tokenizer?.record.digest,
      ]);
      refuseOtherFingerprint(fingerprint, expected);

      const partOf = (name: string): Part => {
        if (name === TOKENIZER && tokenizer)
          return { needsWholeGroups: false, run: (some) => tokenizer.count(some, work) };
        const plan = plans.get(name) as Plan;
        return { ...plan, run: (some) => plan.run(some, work, settings[name]?.fingerprint) };
      };
      const scorer = { name: given.preset ?? "recipe", fingerprint, parts: settings, tokenizer: tokenizer?.record };
      const { uses, ...scored } = await runRecipe(compiled, groups, work, partOf);
      if (readsGroup)
        for (const [group, results] of scored.results.entries()) chargeToScored(results, uses[group] ?? []);
      return { scorer, ...scored, uses: uses.map((ofGroup) => ofGroup.map((use) => use ?? checks(1))) };
    },
  };
};

/** In each round, every component that is needed scores all the completions that need it, in one call. */
async function runRecipe(
  compiled: CompiledRecipe,
  groups: Group[],
  { params, formulaSteps }: Work,
  partOf: (name: string) => Part,
): Promise<Pick<Scored, "results" | "details"> & { uses: (Use | undefined)[][] }> {
  const runs = groups.map((group) => new GroupRun(compiled, group, params, formulaSteps));
  const details = new Map<GroupRun, Record<string, unknown>>();
  const uses = new Map(runs.map((run) => [run, run.group.completions.map((): Use | undefined => undefined)]));

  async function runPart(name: string, asked: { run: GroupRun; rows: Set<number> }[]): Promise<void> {
    const part = partOf(name);
    const rowsOf = asked.map(({ run, rows }) =>
      [...run.group.completions.keys()].filter((row) => part.needsWholeGroups || rows.has(row)),
    );
    const scored = await part.run(
      asked.map(({ run: { group } }, index) => ({
        ...groupFor(name, group, compiled),
        completions: rowsOf[index]?.map((row) => group.completions[row] as Completion) ?? [],
      })),
    );
    // Details are most of a result's size, and there can be 32 results for each completion.
    const keepsDetails =
      compiled.recipe.details ||
      compiled.terms.some((term) => term.kind === "component" && term.name === name && term.path[0] === "details");
    for (const [index, { run }] of asked.entries()) {
      for (const [place, row] of rowsOf[index]?.entries() ?? []) {
        const result = scored.results[index]?.[place] as Result;
        run.give(name, row, keepsDetails ? result : { ...result, details: undefined });
        const own = uses.get(run) ?? [];
        if (result.score !== null) own[row] = totalOf([own[row], scored.uses[index]?.[place]]);
      }
      if (scored.details?.[index]) details.set(run, { ...details.get(run), [name]: scored.details[index] });
    }
  }

  for (let open = runs; open.length > 0; open = open.filter(({ results }) => results.length === 0)) {
    const needs = new Map<string, { run: GroupRun; rows: Set<number> }[]>();
    for (const run of open) {
      for (const [name, rows] of run.advance()) {
        if (!needs.has(name)) needs.set(name, []);
        needs.get(name)?.push({ run, rows });
      }
    }
    await Promise.all([...needs].map(([name, asked]) => runPart(name, asked)));
  }
  return {
    results: runs.map(({ results }) => results),
    uses: [...uses.values()],
    details: runs.map((run) => details.get(run)),
  };
}

/** The components of a result with no score can still have gone into the group's statistics, and so into the others'. */
function chargeToScored(results: Result[], uses: (Use | undefined)[]): void {
  const first = results.findIndex(({ score }) => score !== null);
  const unscored = uses.filter((use, row) => use && results[row]?.score === null);
  if (first !== -1 && unscored.length > 0) uses[first] = totalOf([uses[first], ...unscored]);
}

/** A group, with the part of its reference that a component is given. */
function groupFor(component: string, group: Group, { recipe }: CompiledRecipe): Group {
  const path = valueAt(recipe.references, component) as string | undefined;
  return path === undefined ? group : { ...group, reference: valueAt(asObject(group.reference), path) };
}

/** A dataset's column often holds an object as a JSON string. The component reports a reference that is neither. */
function asObject(reference: unknown): unknown {
  return typeof reference === "string" ? jsonIn(reference) : reference;
}
