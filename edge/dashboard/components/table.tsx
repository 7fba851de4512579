import type { ComponentChildren, VNode } from "preact";
import { formatCount } from "../../../shared/limits.ts";
import type { Pages } from "../api/hooks.ts";
import { Button } from "./button.tsx";

export interface Column<Row> {
  header: string;
  cell: (row: Row) => ComponentChildren;
  /** `number` is set to the right. `text` takes the spare width, `name` little, and both are cut to one line. */
  kind?: "number" | "text" | "name" | "actions";
  /** It is left out on a narrow screen. */
  isMinor?: boolean;
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  /** Keeps a row's state, such as an open dialog, with it when the list changes. */
  keyOf?: (row: Row) => string | number;
  /** Shown in the table's place when it has no rows. */
  empty?: VNode;
}

export function Table<Row>({ label, columns, rows, keyOf, empty }: TableProps<Row>): VNode {
  if (empty && rows.length === 0) return empty;
  const classOf = ({ kind, isMinor }: Column<Row>): string => `${kind ? `cell-${kind}` : ""} ${isMinor ? "minor" : ""}`;
  return (
    <div class="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.header} scope="col" class={classOf(column)}>
                <span class={column.kind === "actions" ? "unseen" : undefined}>{column.header}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf?.(row) ?? index}>
              {columns.map((column) => {
                const content = column.cell(row);
                const mayBeCut = (column.kind === "text" || column.kind === "name") && typeof content === "string";
                return (
                  <td key={column.header} class={classOf(column)} title={mayBeCut ? content : undefined}>
                    {content}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Under a list from `usePages`. Nothing when it all fits one page. */
export function ListPager({ of: { newer, older } }: { of: Pick<Pages<unknown>, "newer" | "older"> }): VNode | null {
  if (!newer && !older) return null;
  return (
    <nav class="pager" aria-label="Pages">
      <Button onClick={newer} disabled={!newer}>
        Newer
      </Button>
      <Button onClick={older} disabled={!older}>
        Older
      </Button>
    </nav>
  );
}

interface RowPagerProps {
  from: number;
  size: number;
  total: number;
  onChange: (from: number) => void;
}

/** Moves through rows that are counted from 0, as the API counts them. */
export function RowPager({ from, size, total, onChange }: RowPagerProps): VNode | null {
  if (total <= size && from === 0) return null;
  function jump(event: SubmitEvent): void {
    event.preventDefault();
    onChange(Number(new FormData(event.currentTarget as HTMLFormElement).get("row")));
  }
  return (
    <nav class="pager" aria-label="Pages">
      <span class="muted">
        {formatCount(from)} to {formatCount(Math.min(from + size, total) - 1)} of {formatCount(total)}
      </span>
      <form onSubmit={jump}>
        <input
          name="row"
          type="number"
          min={0}
          max={total - 1}
          required
          aria-label="Go to row"
          placeholder="Go to row"
        />
      </form>
      <Button onClick={() => onChange(Math.max(0, from - size))} disabled={from === 0}>
        Previous
      </Button>
      <Button onClick={() => onChange(from + size)} disabled={from + size >= total}>
        Next
      </Button>
    </nav>
  );
}
