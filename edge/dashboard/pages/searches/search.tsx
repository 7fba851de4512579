import type { VNode } from "preact";
import { formatCount } from "../../../../shared/limits.ts";
import { formatUnits } from "../../../../shared/money/pricing.ts";
import type { Search, SearchResults } from "../../../../shared/schemas/searches.ts";
import { formatNumber } from "../../../../shared/views/format.ts";
import { useApi } from "../../api/hooks.ts";
import { post, remove } from "../../api/request.ts";
import { ConfirmButton } from "../../components/dialog.tsx";
import { Card, Facts, Page, Stats, Time } from "../../components/layout.tsx";
import { ErrorNotice, Loaded, Notice, Status, Warnings } from "../../components/states.tsx";
import { Link, navigate, type PageProps } from "../../router.tsx";
import { Budget } from "./budget.tsx";
import { PromptAndAnswer, spentFacts } from "./outcome.tsx";
import { Prompts } from "./prompts.tsx";
import { Trace } from "./trace.tsx";
import { isUnderWay } from "./under-way.ts";

const SOURCES: Record<Search["source"], string> = {
  given: "Given",
  generator: "From a generator",
  caller: "From the caller",
};

function Controls({ search, onChange }: { search: Search; onChange: () => void }): VNode {
  const path = `/v1/searches/${search.id}`;
  return isUnderWay(search) ? (
    <ConfirmButton
      key="cancel"
      label="Cancel"
      title="Cancel the search"
      onConfirm={() => post(`${path}/cancel`).then(onChange)}
    >
      It keeps its trace and its best answer so far, and cannot be started again.
    </ConfirmButton>
  ) : (
    <ConfirmButton
      key="delete"
      label="Delete"
      title="Delete the search"
      onConfirm={() => remove(path).then(() => navigate("/searches"))}
    >
      Its trace and its answers are deleted for good.
    </ConfirmButton>
  );
}

function Waiting({ needs }: Pick<Search, "needs">): VNode | null {
  if (!needs) return null;
  const [noun, count] = needs.verdicts ? ["verdict", needs.verdicts.length] : ["candidate", needs.candidates ?? 0];
  return (
    <Notice>{`It is waiting for its caller to post ${formatCount(count)} ${noun}${count === 1 ? "" : "s"}.`}</Notice>
  );
}

function Details({ search }: { search: Search }): VNode {
  const { id, policy, ranker, verifier, source, costs, costs_estimated, dataset, created_at, ended_at } = search;
  const { type, ...options } = policy;
  const facts = [
    { label: "Policy", value: type, note: Object.keys(options).length > 0 && JSON.stringify(options) },
    { label: "Ranker", value: ranker?.name },
    { label: "Verifier", value: verifier?.name },
    { label: "Candidates", value: SOURCES[source] },
    {
      label: "Costs",
      value: `${formatNumber(costs.draw)} to draw, ${formatNumber(costs.verify)} to verify`,
      note: costs_estimated && "Estimated, in micro-units",
    },
    { label: "Dataset", value: dataset && <Link to={`/datasets/${dataset}`}>{search.title}</Link> },
    { label: "Created", value: <Time at={created_at} /> },
    { label: "Ended", value: ended_at && <Time at={ended_at} /> },
    { label: "Id", value: <code>{id}</code> },
  ];
  return (
    <Card title="Details">
      <Facts items={facts} />
    </Card>
  );
}

function OnePrompt({ search }: { search: Search }): VNode {
  const { data, error, reload } = useApi<SearchResults>(`/v1/searches/${search.id}/results?limit=1`);
  return (
    <>
      <ErrorNotice error={error} onRetry={reload} />
      <PromptAndAnswer prompt={data?.results[0]?.prompt} best={search.best} />
      <Trace search={search.id} prompt={0} isLive={isUnderWay(search)} />
    </>
  );
}

function Body({ search }: { search: Search }): VNode {
  const { prompts, error, warnings, needs, cost_micros } = search;
  const found = prompts && {
    label: "Found",
    value: `${formatCount(prompts.found)} of ${formatCount(prompts.count)}`,
    note: prompts.failed > 0 && `${formatCount(prompts.failed)} failed`,
  };
  return (
    <>
      <ErrorNotice error={error} />
      <Warnings of={warnings} />
      <Waiting needs={needs} />
      <Stats
        items={[
          ...(found ? [found] : []),
          ...spentFacts(search),
          { label: "Charged", value: formatUnits(cost_micros) },
        ]}
      />
      <Budget search={search} />
      {prompts ? <Prompts search={search} count={prompts.count} /> : <OnePrompt search={search} />}
      <Details search={search} />
    </>
  );
}

export function SearchPage({ id }: PageProps): VNode {
  const search = useApi<Search>(`/v1/searches/${id}`, { pollWhile: isUnderWay });
  const { data } = search;
  return (
    <Page
      title="Search"
      description={data?.title}
      back={{ to: "/searches", label: "Searches" }}
      badge={data && <Status status={data.status} />}
      actions={data && <Controls search={data} onChange={search.reload} />}
    >
      <Loaded of={search}>{(loaded) => <Body search={loaded} />}</Loaded>
    </Page>
  );
}
