import type { VNode } from "preact";
import { formatCount } from "../../../../shared/limits.ts";
import type { PromptResult, Search, SearchResults } from "../../../../shared/schemas/searches.ts";
import { formatNumber, NONE } from "../../../../shared/views/format.ts";
import { type Resource, useLoad } from "../../api/hooks.ts";
import { get } from "../../api/request.ts";
import { Card, Page, Stats } from "../../components/layout.tsx";
import { Empty, ErrorNotice, Loaded, Status } from "../../components/states.tsx";
import { type Column, RowPager, Table } from "../../components/table.tsx";
import { Link, type PageProps, setQuery, useLocation } from "../../router.tsx";
import { PromptAndAnswer, spentFacts } from "./outcome.tsx";
import { previewOf } from "./preview.ts";
import { Trace } from "./trace.tsx";
import { isUnderWay } from "./under-way.ts";

const PAGE_SIZE = 25;

/** Long completions shorten the API's pages, so it may take several to fill one of ours. */
function useResults(search: string, from: number, count: number): Resource<PromptResult[]> {
  async function load(signal: AbortSignal): Promise<PromptResult[]> {
    const results: PromptResult[] = [];
    for (let next: number | null = from; next !== null && results.length < count; ) {
      const page: SearchResults = await get(
        `/v1/searches/${search}/results?from=${next}&limit=${count - results.length}`,
        signal,
      );
      results.push(...page.results);
      next = page.next;
    }
    return results;
  }
  return useLoad(`${search} ${from}`, load, { pollWhile: (results) => results.some(isUnderWay) });
}

export function Prompts({ search: { id }, count }: { search: Search; count: number }): VNode {
  const from = Number(useLocation().query.get("from"));
  const results = useResults(id, from, PAGE_SIZE);
  const columns: Column<PromptResult>[] = [
    { header: "#", isMinor: true, cell: ({ index }) => index },
    {
      header: "Prompt",
      kind: "text",
      cell: ({ index, prompt }) => <Link to={`/searches/${id}/prompt?index=${index}`}>{previewOf(prompt)}</Link>,
    },
    { header: "Status", cell: ({ status }) => <Status status={status} /> },
    {
      header: "Best score",
      kind: "number",
      isMinor: true,
      cell: ({ best }) => (best?.score == null ? NONE : formatNumber(best.score)),
    },
    { header: "Drawn", kind: "number", isMinor: true, cell: ({ drawn }) => formatCount(drawn) },
    { header: "Verified", kind: "number", isMinor: true, cell: ({ verified }) => formatCount(verified) },
    { header: "Cost", kind: "number", cell: ({ cost }) => formatNumber(cost) },
  ];
  return (
    <Card title="Prompts" description="Each leads to its best answer and its trace.">
      <Loaded of={results}>
        {(rows) => <Table label="Prompts" columns={columns} rows={rows} keyOf={({ index }) => index} />}
      </Loaded>
      <RowPager from={from} size={PAGE_SIZE} total={count} onChange={(first) => setQuery({ from: first })} />
    </Card>
  );
}

export function PromptPage({ id, query }: PageProps): VNode {
  const index = Number(query.get("index"));
  const results = useResults(id, index, 1);
  const [shown] = results.data ?? [];
  return (
    <Page
      title={`Prompt ${index}`}
      description={shown?.id}
      back={{ to: `/searches/${id}?from=${index - (index % PAGE_SIZE)}`, label: "Search" }}
      badge={shown && <Status status={shown.status} />}
    >
      <Loaded of={results}>
        {([result]) =>
          result ? (
            <>
              <ErrorNotice error={result.error} />
              <Stats items={spentFacts(result)} />
              <PromptAndAnswer prompt={result.prompt} best={result.best} />
              <Trace key={index} search={id} prompt={index} isLive={isUnderWay(result)} />
            </>
          ) : (
            <Empty title={`The search has no prompt ${index}`} />
          )
        }
      </Loaded>
    </Page>
  );
}
