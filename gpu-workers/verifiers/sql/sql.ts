import { z } from "zod";
import { formatCount, MIB } from "../../../shared/limits.ts";
import type { OptionsOf } from "../../../shared/schemas/verifiers/table.ts";
import { RecentValues } from "../../recent-values.ts";
import { type Ballot, brokenReference, excerpt, type Prepare, readReference, type Verdict } from "../verifier.ts";
import type { Rows } from "./cells.ts";
import { partialCredit, voteKey } from "./compare.ts";
import { Engine, SqlFailure } from "./engine.ts";
import { type Expectation, expectationOf } from "./expectation.ts";
import { findQuery, MAX_QUERY_CHARACTERS } from "./find-query.ts";
import { Runtime } from "./runtime.ts";
import { formProblem } from "./syntax.ts";

/** Few enough that a runaway query usually ends here, before its process has to be killed. */
const STEPS_PER_MS = 20_000;
const MAX_SCHEMA_STEPS = 100_000_000;

const databaseSchema = z.looseObject({ schema: z.string() });
const querySchema = z.object({ query: z.string() });
const FORM = "{query, schema}, where schema is SQL that creates and fills the tables";

type Options = OptionsOf<"sql">;
type Outcome = { answer: string | null } & ({ result: Rows } | { reason: string });

const images = new RecentValues<Uint8Array>({ count: 64, size: 128 * MIB }, (image) => image.length);
let engine = new Engine(await Runtime.load());

async function repairEngine(): Promise<void> {
  if (engine.isBroken) engine = new Engine(await Runtime.load());
}

export const prepare: Prepare<"sql"> = async (options, task, { account }) => {
  const reference = readReference(databaseSchema, task.reference, FORM);
  const nowMs = Date.parse(options.now);
  await repairEngine();
  const image = ofReference("schema", () =>
    images.get(account, `${nowMs} ${reference.schema}`, () => {
      if (reference.schema.includes("\0")) throw new SqlFailure("it has a NUL character");
      return engine.build(reference.schema, { nowMs, maxSteps: MAX_SCHEMA_STEPS });
    }),
  );

  function run(sql: string, enoughRows?: number): Rows {
    if (sql.length > MAX_QUERY_CHARACTERS)
      throw new SqlFailure(`it is longer than ${formatCount(MAX_QUERY_CHARACTERS)} characters`);
    const problem = formProblem(sql);
    if (problem) throw new SqlFailure(problem);
    const maxSteps = options.timeout_ms * STEPS_PER_MS;
    return engine.query(image, sql, { nowMs, maxSteps, floatDigits: options.float_digits, enoughRows });
  }

  async function attempt(text: string, enoughRows?: number): Promise<Outcome> {
    const query = findQuery(text);
    if (!query) return { answer: null, reason: "The answer has no SQL query." };
    await repairEngine();
    try {
      return { answer: excerpt(query), result: run(query, enoughRows) };
    } catch (error) {
      if (!(error instanceof SqlFailure)) throw error;
      return { answer: excerpt(query), reason: `The query fails: ${error.message}.` };
    }
  }

  if (options.vote) return { check: async ({ text }) => ballotOf(await attempt(text), options) };
  const { query } = readReference(querySchema, reference, FORM);
  const expected = ofReference("query", () => expectationOf(query, run, options));
  const rows = expected.reference.rows.length;
  if (rows === 0 && options.require_rows)
    throw brokenReference("The reference's query gives no rows. Add rows that it selects, or turn off require_rows.");
  // One row too many settles the verdict. Partial credit also needs to know that the query ends.
  const enoughRows = options.partial_credit ? undefined : rows + 1;
  return { check: async ({ text }) => verdictOf(await attempt(text, enoughRows), expected, options) };
};

function ofReference<Done>(part: string, work: () => Done): Done {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof SqlFailure)) throw error;
    throw brokenReference(`The reference's ${part} fails on SQLite: ${error.message}. Correct it.`);
  }
}

function verdictOf(outcome: Outcome, expected: Expectation, options: Options): Verdict {
  if ("reason" in outcome) return { score: 0, passed: false, details: outcome };
  const { reference, isOrdered, faultOf } = expected;
  const details = { answer: outcome.answer, reference_rows: reference.rows.length, ordered: isOrdered };
  const reason = faultOf(outcome.result);
  if (!reason) return { score: 1, passed: true, details };
  const score = options.partial_credit ? partialCredit(reference, outcome.result) : 0;
  return { score, passed: false, details: { ...details, reason } };
}

function ballotOf(outcome: Outcome, options: Options): Ballot {
  if ("reason" in outcome) return { key: undefined, details: outcome };
  const { answer, result } = outcome;
  if (result.rows.length === 0 && options.require_rows)
    return { key: undefined, details: { answer, reason: "The query gives no rows." } };
  return { key: voteKey(result, options.any_column_order), details: { answer } };
}
