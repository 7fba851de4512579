import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { formatCount } from "../../../../shared/limits.ts";
import { formatUnits } from "../../../../shared/money/pricing.ts";
import type { Balance } from "../../../../shared/schemas/ledger.ts";
import type { TopUp } from "../../../../shared/schemas/top-ups.ts";
import type { UsageReport } from "../../../../shared/schemas/usage.ts";
import { ColumnChart } from "../../../../shared/views/charts/column-chart.tsx";
import { useAction, useApi } from "../../api/hooks.ts";
import { post, request, saveFile } from "../../api/request.ts";
import { AmountField, parseAmount } from "../../components/amount.tsx";
import { Button } from "../../components/button.tsx";
import { FormDialog, Opener } from "../../components/dialog.tsx";
import { Card, Page, Stats } from "../../components/layout.tsx";
import { Empty, ErrorNotice, Loaded } from "../../components/states.tsx";
import { type Column, Table } from "../../components/table.tsx";
import { useAccount } from "../../shell/account.ts";
import { Ledger } from "./ledger.tsx";

type UsageRow = UsageReport["rows"][number];

const DAY_MS = 86_400_000;
const PERIODS = [7, 30, 90, 365];
const DAY_FORMAT = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric", timeZone: "UTC" });

const dayOf = (ms: number): string => new Date(ms).toISOString().slice(0, 10);

function Days({ report: { from, to, rows }, isCharged }: { report: UsageReport; isCharged: boolean }): VNode {
  const columns = [];
  for (let ms = Date.parse(from); ms <= Date.parse(to); ms += DAY_MS) {
    const row = rows.find(({ day }) => day === dayOf(ms));
    columns.push({ label: DAY_FORMAT.format(ms), value: (isCharged ? row?.cost_micros : row?.completions) ?? 0 });
  }
  const [label, format] = isCharged ? ["Cost", formatUnits] : ["Completions", formatCount];
  return (
    <ColumnChart
      title={`${label} by day`}
      columns={columns}
      x={{ label: "Day, in UTC" }}
      y={{ label, format, whole: true }}
    />
  );
}

function Shares({ path, by }: { path: string; by: "scorer" | "key" }): VNode {
  const report = useApi<UsageReport>(`${path}&by=${by}`);
  const columns: Column<UsageRow>[] = [
    {
      header: by === "key" ? "Key" : "Scorer",
      kind: "text",
      cell: (row) => row.scorer ?? (row.key_name || row.key_id),
    },
    { header: "Completions", kind: "number", cell: ({ completions }) => formatCount(completions) },
    { header: "Tokens", kind: "number", isMinor: true, cell: ({ input_tokens }) => formatCount(input_tokens) },
    { header: "Cost", kind: "number", cell: ({ cost_micros }) => formatUnits(cost_micros) },
  ];
  const largestFirst = (a: UsageRow, b: UsageRow): number =>
    b.cost_micros - a.cost_micros || b.completions - a.completions;
  return (
    <Card title={`By ${by}`}>
      <Loaded of={report}>
        {({ rows }) => <Table label={`Usage by ${by}`} columns={columns} rows={rows.toSorted(largestFirst)} />}
      </Loaded>
    </Card>
  );
}

/** `base` is `/v1`, or the operator's path to an account. */
export function Usage({ base, isCharged }: { base: string; isCharged: boolean }): VNode {
  const [days, setDays] = useState(30);
  const path = `${base}/usage?from=${dayOf(Date.now() - (days - 1) * DAY_MS)}`;
  const balance = useApi<Balance>(isCharged ? `${base}/balance` : undefined);
  const daily = useApi<UsageReport>(`${path}&by=day`);
  const download = useAction(async () => saveFile("usage.csv", await (await request(`${path}&format=csv`)).blob()));
  const total = daily.data?.total;
  const note = `in ${days} days`;
  const held = balance.data?.held_micros;
  const actions = (
    <>
      <select aria-label="Period" value={days} onChange={(event) => setDays(Number(event.currentTarget.value))}>
        {PERIODS.map((period) => (
          <option key={period} value={period}>
            Last {period} days
          </option>
        ))}
      </select>
      <Button isBusy={download.isBusy} onClick={() => download.run()}>
        Download CSV
      </Button>
    </>
  );
  const empty = (
    <Empty title="Nothing was scored in this period" icon="usage">
      Requests, batches, evaluations and searches are all counted here.
    </Empty>
  );
  return (
    <>
      <ErrorNotice error={balance.error} onRetry={balance.reload} />
      <Stats
        items={[
          {
            label: "Balance",
            value: balance.data && formatUnits(balance.data.balance_micros),
            note: held ? `and ${formatUnits(held)} held for running work` : "free to spend",
          },
          { label: "Spent", value: isCharged && total && formatUnits(total.cost_micros), note },
          { label: "Completions", value: total && formatCount(total.completions), note },
          {
            label: "Tokens",
            value: total && formatCount(total.input_tokens),
            note: total && `${formatCount(total.cached_tokens)} from the cache`,
          },
        ]}
      />
      <div class="row">{actions}</div>
      <ErrorNotice error={download.error} />
      <Loaded of={daily}>
        {(report) => (report.rows.length > 0 ? <Days report={report} isCharged={isCharged} /> : <Card>{empty}</Card>)}
      </Loaded>
      {Boolean(daily.data?.rows.length) && (
        <div class="columns wide">
          <Shares path={path} by="scorer" />
          <Shares path={path} by="key" />
        </div>
      )}
      {isCharged && <Ledger base={base} />}
    </>
  );
}

function TopUpDialog({ onClose }: { onClose: () => void }): VNode {
  const [amount, setAmount] = useState("");
  async function pay(): Promise<void> {
    const back = { success_url: location.href, cancel_url: location.href };
    const { url } = await post<TopUp>("/v1/top-ups", { amount_micros: parseAmount("Amount", amount), ...back });
    location.assign(url);
  }
  return (
    <FormDialog title="Buy credit" onSubmit={pay} onClose={onClose}>
      <AmountField
        label="Amount"
        hint="You pay on Stripe's page. The credit is added when Stripe reports the payment."
        {...{ value: amount, onChange: setAmount, required: true }}
      />
    </FormDialog>
  );
}

export function UsagePage(): VNode {
  const { isOperator } = useAccount();
  const topUp = (
    <Opener label="Top up" kind="primary" icon="plus">
      {(close) => <TopUpDialog onClose={close} />}
    </Opener>
  );
  return (
    <Page
      title="Usage"
      description={
        isOperator ? "The operator's own calls, which are counted and not charged." : "Your balance, and where it went."
      }
      actions={!isOperator && topUp}
    >
      <Usage base="/v1" isCharged={!isOperator} />
    </Page>
  );
}
