/** One line with nothing that a terminal would act on. A completion can hold escape sequences. */
export function printable(text: string): string {
  return text.replace(/[\t-\r\u2028\u2029]+/g, " ").replace(/[\p{Cc}\p{Bidi_Control}]/gu, "\uFFFD");
}

export function clipped(line: string, width: number): string {
  const characters = [...line];
  return characters.length > width ? `${characters.slice(0, width - 1).join("")}…` : line;
}

/** Aligns columns, the first `rightAligned` of them to the right, and clips lines to `width`. */
export function formatTable(rows: string[][], { width = Infinity, rightAligned = 0 } = {}): string {
  const cells = rows.map((row) => row.map(printable));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  const pad = (cell: string, column: number): string =>
    column < rightAligned ? cell.padStart(widths[column] ?? 0) : cell.padEnd(widths[column] ?? 0);
  return cells.map((row) => `${clipped(row.map(pad).join("  ").trimEnd(), width)}\n`).join("");
}
