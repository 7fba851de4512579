// What the rows of a dataset and the results of a batch have in common: a page of them, and one opened in a dialog.
import type { ComponentChildren, VNode } from "preact";
import { completionContent } from "../../../../shared/conversation/turns.ts";
import { formatCount } from "../../../../shared/limits.ts";
import type { DatasetRow } from "../../../../shared/schemas/datasets.ts";
import type { Completion, Group } from "../../../../shared/schemas/group.ts";
import { Button } from "../../components/button.tsx";
import { textOf } from "../../components/conversation.tsx";
import { Dialog } from "../../components/dialog.tsx";
import { RowPager } from "../../components/table.tsx";
import { navigate, setQuery } from "../../router.tsx";
import { editAsJson } from "../playground/draft.ts";

export const PAGE_ROWS = 25;
const PREVIEW_CHARACTERS = 200;

/** The address holds the first row of the page, and the row that is open. */
export function placeOf(query: URLSearchParams, total: number): { from: number; opened: number | undefined } {
  function rowOf(name: string): number | undefined {
    const text = query.get(name) ?? "";
    return /^\d+$/.test(text) && Number(text) < total ? Number(text) : undefined;
  }
  const [from = 0, opened] = [rowOf("from"), rowOf("row")];
  const isOnPage = opened === undefined || (opened >= from && opened < from + PAGE_ROWS);
  return { from: isOnPage ? from : opened - (opened % PAGE_ROWS), opened };
}

/** The start of a prompt or a completion. Of messages, the last that the user or the assistant said. */
export function previewOf(content: Completion | undefined): string {
  const turns = completionContent(content ?? "");
  const texts =
    typeof turns === "string" ? [turns] : turns.filter(({ role }) => /^(user|assistant)$/.test(role)).map(textOf);
  return (texts.findLast(Boolean) ?? "").slice(0, PREVIEW_CHARACTERS);
}

export function PromptCell({ row }: { row: DatasetRow | undefined }): VNode {
  return row?.problem ? <span class="problem">{row.problem}</span> : <span>{previewOf(row?.group?.prompt)}</span>;
}

export function RowButton({ row }: { row: number }): VNode {
  return (
    <button type="button" class="link whole-row" aria-label={`Open row ${row}`} onClick={() => setQuery({ row })}>
      {formatCount(row)}
    </button>
  );
}

export function Pager({ from, total }: { from: number; total: number }): VNode {
  return <RowPager from={from} size={PAGE_ROWS} total={total} onChange={(from) => setQuery({ from })} />;
}

interface RowDialogProps {
  row: number;
  from: number;
  total: number;
  group: Group | undefined;
  children: ComponentChildren;
}

export function RowDialog({ row, from, total, group, children }: RowDialogProps): VNode {
  function tryOut(): void {
    editAsJson(group as Group);
    navigate("/playground");
  }
  return (
    <Dialog
      title={`Row ${formatCount(row)}`}
      isWide
      onClose={() => setQuery({ row: undefined, from: from || undefined })}
    >
      <div class="row">
        <Button disabled={row === 0} onClick={() => setQuery({ row: row - 1 })}>
          Previous row
        </Button>
        <Button disabled={row + 1 >= total} onClick={() => setQuery({ row: row + 1 })}>
          Next row
        </Button>
        <Button kind="quiet" icon="playground" disabled={!group} onClick={tryOut}>
          Try in the playground
        </Button>
      </div>
      {children}
    </Dialog>
  );
}
