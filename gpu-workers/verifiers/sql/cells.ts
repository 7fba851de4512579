/** A value, as a text that is equal exactly when the values count as equal. Its first character gives the kind. */
export type Cell = string;
export type Row = Cell[];

export interface Rows {
  width: number;
  rows: Row[];
}

export const NULL_CELL: Cell = "0";

/** An integer equals the float of the same value, as it does in SQL. */
export function numberCell(value: bigint | number, digits: number): Cell {
  if (typeof value === "bigint") return `n${value}`;
  const rounded = Number.isInteger(value) ? value : Number(value.toPrecision(digitsFor(value, digits)));
  return `n${Number.isInteger(rounded) ? BigInt(rounded) : rounded}`;
}

/** Large amounts that differ by a hundredth are different, however many digits come before the point. */
function digitsFor(value: number, digits: number): number {
  return Math.min(17, Math.max(digits, Math.floor(Math.log10(Math.abs(value))) + 3));
}

/** Bytes are kept as they are, since text in SQLite can hold NUL and need not be valid UTF-8. */
export function bytesCell(kind: "text" | "blob", bytes: Buffer): Cell {
  return (kind === "text" ? "t" : "b") + bytes.toString("latin1");
}

export function keyOf(cells: Cell[]): string {
  return JSON.stringify(cells);
}
