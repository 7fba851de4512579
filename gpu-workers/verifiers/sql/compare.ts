import { keyOf, type Row, type Rows } from "./cells.ts";

/** PaVeRL-SQL's 0.5 of 10, for a query that runs. */
const CREDIT_FOR_RUNNING = 0.05;
/** Every column can be right in a wrong result, which must still score below a right one. */
const MAX_PARTIAL_CREDIT = 0.9;

/** The next `take` rows of a result must be among these, in any order. */
export interface Block {
  rows: Row[];
  take: number;
}

export function inOrder(rows: Row[]): Block[] {
  return rows.map((row) => ({ rows: [row], take: 1 }));
}

export function inAnyOrder(rows: Row[]): Block[] {
  return [{ rows, take: rows.length }];
}

/**
 * The blocks of rows that tie, from `offset` for `count` rows. The two results are those of one ordered query with its
 * ties broken in opposite ways, so they have held the same rows so far exactly where a tie ends.
 */
export function inTies(rising: Row[], falling: Row[], offset: number, count: number): Block[] {
  const blocks: Block[] = [];
  const surplus = new Map<string, number>();
  const add = (row: Row, change: number): void => {
    const key = keyOf(row);
    const sum = (surplus.get(key) ?? 0) + change;
    if (sum === 0) surplus.delete(key);
    else surplus.set(key, sum);
  };
  let start = 0;
  for (const [index, row] of rising.entries()) {
    add(row, 1);
    add(falling[index] ?? [], -1);
    if (surplus.size > 0) continue;
    const take = Math.min(index + 1, offset + count) - Math.max(start, offset);
    if (take > 0) blocks.push({ rows: rising.slice(start, index + 1), take });
    start = index + 1;
  }
  return blocks;
}

/** Whether these `columns` of the rows are the first columns of the blocks. */
function fitsIn(blocks: Block[], rows: Row[], columns: number[]): boolean {
  let next = 0;
  for (const block of blocks) {
    const left = new Map<string, number>();
    for (const row of block.rows) {
      const key = keyOf(row.slice(0, columns.length));
      left.set(key, (left.get(key) ?? 0) + 1);
    }
    for (const row of rows.slice(next, next + block.take)) {
      const key = keyOf(columns.map((column) => row[column] ?? ""));
      const count = left.get(key);
      if (!count) return false;
      left.set(key, count - 1);
    }
    next += block.take;
  }
  return next === rows.length;
}

/** The result must be as wide as the blocks' rows. */
export function fits(blocks: Block[], { width, rows }: Rows, anyColumnOrder: boolean): boolean {
  const columns = Array.from({ length: width }, (_, column) => column);
  if (fitsIn(blocks, rows, columns)) return true;
  if (!anyColumnOrder) return false;
  const contents = columns.map((column) => keyOf(rows.map((row) => row[column] ?? "")));
  const extend = (chosen: number[]): boolean => {
    // Of columns that are copies of each other, one stands for all.
    const choices = new Map(columns.filter((each) => !chosen.includes(each)).map((each) => [contents[each], each]));
    const longer = [...choices.values()].map((column) => [...chosen, column]);
    return chosen.length === width || longer.some((order) => fitsIn(blocks, rows, order) && extend(order));
  };
  return extend([]);
}

/** A key for each column, whatever the order of its values. */
function columnKeys({ width, rows }: Rows): string[] {
  return Array.from({ length: width }, (_, column) => keyOf(rows.map((row) => row[column] ?? "").sort()));
}

/** For a wrong result that ran: the share of the reference's columns whose values are those of one of its own. */
export function partialCredit(reference: Rows, result: Rows): number {
  const unused = reference.rows.length > 0 ? columnKeys(result) : [];
  const matched = columnKeys(reference).filter((key) => {
    const index = unused.indexOf(key);
    if (index !== -1) unused.splice(index, 1);
    return index !== -1;
  });
  return Math.min(MAX_PARTIAL_CREDIT, Math.max(CREDIT_FOR_RUNNING, matched.length / reference.width));
}

/** Equal for results that have the same rows, in any order. */
export function voteKey(result: Rows, anyColumnOrder: boolean): string {
  const columns = Array.from({ length: result.width }, (_, column) => column);
  if (anyColumnOrder) {
    const keys = columnKeys(result);
    const sorted = keys.toSorted();
    const ranks = keys.map((key) => sorted.indexOf(key));
    columns.sort((a, b) => (ranks[a] ?? 0) - (ranks[b] ?? 0));
  }
  const rows = result.rows.map((row) => keyOf(columns.map((column) => row[column] ?? "")));
  return `${result.width}${rows.sort().join("")}`;
}
