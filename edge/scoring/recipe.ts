import { RequestError } from "../../shared/errors.ts";
import { fingerprintOf, refuseOtherFingerprint } from "../../shared/fingerprint.ts";
import { parseJson } from "../../shared/json.ts";
import { valueAt } from "../../shared/path.ts";
import { type CompiledRecipe, compileRecipe, refuseMissingParams } from "../../shared/recipes/compile.ts";
import { GroupRun, TOKENIZER } from "../../shared/recipes/group-run.ts";
import type { Completion, Group } from "../../shared/schemas/group.ts";
import type { Result } from "../../shared/schemas/score.ts";
import { type Plan, type Planner, planParts, type Scored } from "./plan.ts";
import { planTokenizer } from "./tokenizer.ts";

/** Goes up with any change to how a formula is evaluated. */
const FORMULA_VERSION = 1;

interface Part {
  needsWholeGroups: boolean;
  run(groups: Group[]): Promise<Pick<Scored, "results" | "details">>;
}

export const planRecipe: Planner<"recipe"> = async (given, planning) => {
  const compiled = compileRecipe(given, planning.param);
  const { components = {}, ...fields } = compiled.recipe;
  const { about, details, tokenizer: tokenizerName, ...scoring } = fields;
  const { plans, definitions, ...inherited } = await planParts(components ?? {}, "components", planning);
  const tokenizer = tokenizerName == null ? undefined : await planTokenizer(tokenizerName, planning);
  return {
    definition: { ...fields, components: definitions },
    needsWholeGroups: inherited.needsWholeGroups || compiled.terms.some(({ kind }) => kind === "group"),
    checkParams(params) {
      refuseMissingParams(compiled, params);
      inherited.checkParams(params);
    },
    async run(groups, work, expected) {
      const settings = await work.settingsOfEach(plans);
      const fingerprints = Object.entries(settings).map(([name, { fingerprint }]) => [name, fingerprint]);
      const fingerprint = await fingerprintOf([
        FORMULA_VERSION,
        scoring,
        Object.fromEntries(fingerprints),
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
      return { scorer, ...(await runRecipe(compiled, groups, work.params, partOf)) };
    },
  };
};

/** In each round, every component that is needed scores all the completions that need it, in one call. */
async function runRecipe(
  compiled: CompiledRecipe,
  groups: Group[],
  params: Record<string, unknown>,
  partOf: (name: string) => Part,
): Promise<Omit<Scored, "scorer">> {
  const runs = groups.map((group) => new GroupRun(compiled, group, params));
  const details = new Map<GroupRun, Record<string, unknown>>();

  async function runPart(name: string, asked: { run: GroupRun; rows: Set<number> }[]): Promise<void> {
    const part = partOf(name);
    const path = valueAt(compiled.recipe.references, name) as string | undefined;
    const rowsOf = asked.map(({ run, rows }) =>
      [...run.group.completions.keys()].filter((row) => part.needsWholeGroups || rows.has(row)),
    );
    const scored = await part.run(
      asked.map(({ run: { group } }, index) => ({
        ...group,
        reference: path === undefined ? group.reference : valueAt(asObject(group.reference), path),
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
      }
      if (scored.details?.[index]) details.set(run, { ...details.get(run), [name]: scored.details[index] });
    }
  }

  for (let open = runs; open.length > 0; open = open.filter(({ results }) => results.length === 0)) {
    const needs = new Map<string, { run: GroupRun; rows: Set<number> }[]>();
    for (const run of open) {
      for (const [name, rows] of run.advance())
        needs
          .set(name, needs.get(name) ?? [])
          .get(name)
          ?.push({ run, rows });
    }
    await Promise.all([...needs].map(([name, asked]) => runPart(name, asked)));
  }
  return { results: runs.map(({ results }) => results), details: runs.map((run) => details.get(run)) };
}

/** A dataset's column often holds an object as a JSON string. The component reports a reference that is neither. */
function asObject(reference: unknown): unknown {
  try {
    return typeof reference === "string" ? parseJson(reference) : reference;
  } catch (error) {
    if (error instanceof RequestError) return undefined;
    throw error;
  }
}
