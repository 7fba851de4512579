import type { OptionsOf } from "../../../shared/schemas/verifiers/table.ts";
import type { Rows } from "./cells.ts";
import { type Block, fits, inAnyOrder, inOrder, inTies } from "./compare.ts";
import { type Ordering, orderingOf } from "./syntax.ts";

/** What a result must be to pass. */
export interface Expectation {
  reference: Rows;
  isOrdered: boolean;
  /** Undefined when the result passes. */
  faultOf(result: Rows): string | undefined;
}

export function expectationOf(query: string, run: (sql: string) => Rows, options: OptionsOf<"sql">): Expectation {
  const reference = run(query);
  const ordering = orderingOf(query);
  const accepted = [ordering ? inOrder(reference.rows) : inAnyOrder(reference.rows)];
  if (ordering && options.any_tie_order) accepted.push(tiesOf(ordering, reference, run));

  function faultOf(result: Rows): string | undefined {
    const [own, wanted] = [result.rows.length, reference.rows.length];
    if (result.width !== reference.width) return `The number of columns is ${result.width}, not ${reference.width}.`;
    if (own !== wanted) return `The result has ${own < wanted ? "fewer" : "more"} rows than the reference's.`;
    if (accepted.some((blocks) => fits(blocks, result, options.any_column_order))) return undefined;
    return ordering && fits(inAnyOrder(reference.rows), result, options.any_column_order)
      ? "The rows are right, but in another order than the reference's."
      : "The rows differ from the reference's.";
  }
  return { reference, isOrdered: ordering !== undefined, faultOf };
}

/** The keys of an ORDER BY need not be in the result, so ties are found by breaking them both ways. */
function tiesOf({ unlimited, offset }: Ordering, { width, rows }: Rows, run: (sql: string) => Rows): Block[] {
  const brokenBy = (direction: string): Rows["rows"] => {
    const terms = Array.from({ length: width }, (_, column) => `, ${column + 1} COLLATE BINARY ${direction}`);
    return run(unlimited + terms.join("")).rows;
  };
  const skipped = run(`SELECT max(0, CAST(${offset} AS INTEGER))`).rows[0]?.[0]?.slice(1);
  return inTies(brokenBy("ASC"), brokenBy("DESC"), Number(skipped), rows.length);
}
