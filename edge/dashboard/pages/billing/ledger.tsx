import type { VNode } from "preact";
import { formatCount } from "../../../../shared/limits.ts";
import { formatUnits } from "../../../../shared/money/pricing.ts";
import type { LedgerEntry, LedgerPage } from "../../../../shared/schemas/ledger.ts";
import { signed } from "../../../../shared/views/format.ts";
import { usePages } from "../../api/hooks.ts";
import { Card, Time } from "../../components/layout.tsx";
import { Badge, Empty, Loaded } from "../../components/states.tsx";
import { type Column, ListPager, Table } from "../../components/table.tsx";
import { Link } from "../../router.tsx";

/** By the prefix of a job's id. */
const PAGES: Record<string, string> = { batch: "batches", eval: "evaluations", search: "searches" };

function sourceOf({ request_id }: LedgerEntry, isOwn: boolean): VNode {
  const [id, prefix = ""] = /^([a-z]+)_[\da-f]+/.exec(request_id) ?? [request_id];
  const text = <code title={request_id}>{id}</code>;
  return isOwn && PAGES[prefix] ? <Link to={`/${PAGES[prefix]}/${id}`}>{text}</Link> : text;
}

function purposeOf({ kind, scorer, completions, note, reference }: LedgerEntry): string {
  if (kind === "charge") return `${scorer}, ${formatCount(completions)} scored`;
  // The API makes up a reference from an Idempotency-Key where none was given.
  return [note, !reference?.startsWith("idempotent:") && reference].filter(Boolean).join(" · ");
}

export function Ledger({ base }: { base: string }): VNode {
  const page = usePages<LedgerPage>(`${base}/ledger`);
  const columns: Column<LedgerEntry>[] = [
    { header: "Time", isMinor: true, cell: ({ created_at }) => <Time at={created_at} /> },
    { header: "Kind", cell: ({ kind }) => <Badge tone={kind === "credit" ? "good" : "neutral"}>{kind}</Badge> },
    { header: "For", kind: "text", cell: purposeOf },
    { header: "Source", kind: "name", isMinor: true, cell: (entry) => sourceOf(entry, base === "/v1") },
    { header: "Amount", kind: "number", cell: ({ amount_micros }) => signed(formatUnits)(amount_micros) },
    { header: "Balance", kind: "number", isMinor: true, cell: ({ balance_micros }) => formatUnits(balance_micros) },
  ];
  const empty = <Empty title="No entries yet">An account needs credit before it can score.</Empty>;
  return (
    <Card title="Ledger" description="Every credit and charge, the newest first.">
      <Loaded of={page}>
        {({ entries }) => <Table label="Ledger" columns={columns} rows={entries} empty={empty} />}
      </Loaded>
      <ListPager of={page} />
    </Card>
  );
}
