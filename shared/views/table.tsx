import type { ComponentChildren, VNode } from "preact";

export interface TableProps {
  /** Names the table for a screen reader. */
  label: string;
  head: ComponentChildren[];
  /** A row's first cell is its heading. */
  rows: ComponentChildren[][];
  /** The columns, counted from 0, that hold words. The others hold numbers. */
  words?: number[];
}

/** It scrolls sideways on a narrow screen, by keyboard too. */
export function ReportTable({ label, head, rows, words = [] }: TableProps): VNode {
  const kind = (column: number): string | undefined =>
    column === 0 || words.includes(column) ? undefined : "report-number";
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must take the focus
    <section class="report-table" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {head.map((cell, column) => (
              <th scope="col" class={kind(column)}>
                {cell}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([heading, ...cells]) => (
            <tr>
              <th scope="row">{heading}</th>
              {cells.map((cell, column) => (
                <td class={kind(column + 1)}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
