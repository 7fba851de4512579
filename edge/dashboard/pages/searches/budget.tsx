import type { VNode } from "preact";
import { formatCount } from "../../../../shared/limits.ts";
import { formatUnits } from "../../../../shared/money/pricing.ts";
import type { SearchBudget } from "../../../../shared/schemas/search-requests.ts";
import type { Search } from "../../../../shared/schemas/searches.ts";
import { type Format, formatNumber, formatSeconds } from "../../../../shared/views/format.ts";
import { Card } from "../../components/layout.tsx";
import { Badge, Progress } from "../../components/states.tsx";

function secondsOf({ created_at, ended_at }: Search): number {
  return Math.max(0, ((ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(created_at)) / 1000);
}

const BUDGETS: Record<keyof SearchBudget, { label: string; used: (search: Search) => number; format: Format }> = {
  max_cost: { label: "Cost", used: ({ cost }) => cost, format: formatNumber },
  max_draws: { label: "Draws", used: ({ drawn }) => drawn, format: formatCount },
  max_verifications: { label: "Verifications", used: ({ verified }) => verified, format: formatCount },
  max_seconds: { label: "Time", used: secondsOf, format: formatSeconds },
  max_cost_micros: { label: "Charge", used: ({ cost_micros }) => cost_micros, format: formatUnits },
};

export function Budget({ search }: { search: Search }): VNode | null {
  const meters = Object.entries(BUDGETS).flatMap(([key, { label, used, format }]) => {
    const most = search.budget[key as keyof SearchBudget];
    if (most == null) return [];
    return (
      <div class="field" key={key}>
        <div class="row spread">
          <span>
            {label} {search.budget_reached === key && <Badge tone="warn">reached</Badge>}
          </span>
          <span class="muted">{`${format(used(search))} of ${format(most)}`}</span>
        </div>
        <Progress label={label} value={used(search)} max={most} />
      </div>
    );
  });
  if (meters.length === 0) return null;
  return (
    <Card title="Budget">
      <div class="columns">{meters}</div>
    </Card>
  );
}
