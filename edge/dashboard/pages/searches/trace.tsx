import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { formatCount } from "../../../../shared/limits.ts";
import type { SearchEvent, SearchTrace } from "../../../../shared/schemas/searches.ts";
import { formatNumber, formatSeconds, NONE } from "../../../../shared/views/format.ts";
import { type Resource, useLoad } from "../../api/hooks.ts";
import { get } from "../../api/request.ts";
import { Button } from "../../components/button.tsx";
import { Conversation } from "../../components/conversation.tsx";
import { Dialog } from "../../components/dialog.tsx";
import { Card, Facts } from "../../components/layout.tsx";
import { Badge, Empty, Loaded, Notice } from "../../components/states.tsx";
import { type Column, RowPager, Table } from "../../components/table.tsx";
import { type Candidate, candidatesOf, ScoresChart } from "./candidates.tsx";
import { VerdictBadge } from "./outcome.tsx";
import { previewOf } from "./preview.ts";

const PAGE_SIZE = 25;
/** A trace holds every completion, so a long one is loaded only as far as it is asked for. */
const EVENTS_AT_A_TIME = 1000;

interface TraceProps {
  search: string;
  prompt: number;
  isLive: boolean;
}

/** Each turn asks only for what is new. */
function useEvents({ search, prompt, isLive }: TraceProps, wanted: number): Resource<SearchEvent[]> {
  const held = useRef<SearchTrace>({ events: [], next: 0 });
  const path = `/v1/searches/${search}/trace?prompt=${prompt}`;
  async function load(signal: AbortSignal): Promise<SearchEvent[]> {
    while (held.current.events.length < wanted) {
      const { events, next } = await get<SearchTrace>(`${path}&from=${held.current.next}&limit=250`, signal);
      signal.throwIfAborted();
      if (events.length === 0) break;
      held.current = { events: [...held.current.events, ...events], next };
    }
    return held.current.events;
  }
  const events = useLoad(path, load, { pollWhile: ({ length }) => isLive && length < wanted });
  // As a clean-up it runs at each change, and not at the start: for more events, or for the last of an ended search.
  useEffect(() => events.reload, [isLive, wanted]);
  return events;
}

function Kind({ event }: { event: SearchEvent }): VNode {
  if (event.error) return <Badge tone="warn">{event.type === "draw" ? "drawn, no score" : "verifier error"}</Badge>;
  if (event.type === "verdict") return <VerdictBadge passed={event.passed} />;
  return <Badge>{event.repeat_of === undefined ? "drawn" : `repeats ${event.repeat_of}`}</Badge>;
}

function textOfEvent(event: SearchEvent): string {
  return event.type === "draw" ? previewOf(event.completion) : (event.error?.message ?? event.reason ?? "");
}

const orNone = (score: number | null): string => (score === null ? NONE : formatNumber(score));

function CandidateDialog({
  candidate: { draw, verdict },
  onClose,
}: {
  candidate: Candidate;
  onClose: () => void;
}): VNode {
  const facts = [
    { label: "Ranker's score", value: orNone(draw.score) },
    { label: "Verdict", value: <VerdictBadge passed={verdict?.passed ?? null} />, note: verdict?.reason },
    { label: "Verifier's score", value: verdict?.score == null ? undefined : formatNumber(verdict.score) },
    { label: "Repeats candidate", value: draw.repeat_of },
    { label: "Same answer as candidate", value: draw.answer === draw.index ? undefined : draw.answer },
    { label: "Log probability", value: draw.logprob === undefined ? undefined : formatNumber(draw.logprob) },
  ];
  return (
    <Dialog title={`Candidate ${draw.index}`} onClose={onClose} isWide>
      <Facts items={facts} />
      {[draw.error, verdict?.error].map((error) => error && <Notice tone="warn">{error.message}</Notice>)}
      <Conversation content={draw.completion} />
    </Dialog>
  );
}

export function Trace(props: TraceProps): VNode {
  const [wanted, setWanted] = useState(EVENTS_AT_A_TIME);
  const [from, setFrom] = useState<number>();
  const [opened, setOpened] = useState<number>();
  const trace = useEvents(props, wanted);
  const events = trace.data ?? [];
  const candidates = candidatesOf(events);
  const candidate = candidates.find(({ draw }) => draw.index === opened);
  // Until a page is chosen, the newest events are in view.
  const first = from ?? Math.max(0, events.length - PAGE_SIZE);
  const columns: Column<SearchEvent>[] = [
    { header: "Event", cell: (event) => <Kind event={event} /> },
    {
      header: "Candidate",
      cell: ({ index }) => (
        <button type="button" class="link" aria-label={`Candidate ${index}`} onClick={() => setOpened(index)}>
          #{index}
        </button>
      ),
    },
    { header: "Text or reason", kind: "text", isMinor: true, cell: textOfEvent },
    { header: "Score", kind: "number", cell: ({ score }) => orNone(score) },
    { header: "Cost so far", kind: "number", isMinor: true, cell: ({ cost }) => formatNumber(cost) },
    { header: "Time", kind: "number", isMinor: true, cell: ({ seconds }) => formatSeconds(seconds) },
  ];
  const isCut = events.length >= wanted;
  return (
    <>
      <ScoresChart candidates={candidates} isCut={isCut} />
      <Card
        title="Trace"
        description={
          isCut
            ? `The first ${formatCount(events.length)} events.`
            : "Each draw with the ranker's score, and each verdict with the verifier's."
        }
        actions={isCut && <Button onClick={() => setWanted(events.length + EVENTS_AT_A_TIME)}>Load more</Button>}
      >
        <Loaded of={trace}>
          {() => (
            <Table
              label="Trace"
              columns={columns}
              rows={events.slice(first, first + PAGE_SIZE)}
              keyOf={({ event }) => event}
              empty={<Empty title="Nothing has been drawn" icon="searches" />}
            />
          )}
        </Loaded>
        <RowPager
          from={first}
          size={PAGE_SIZE}
          total={events.length}
          onChange={(row) => setFrom(row + PAGE_SIZE < events.length ? row : undefined)}
        />
      </Card>
      {candidate && <CandidateDialog candidate={candidate} onClose={() => setOpened(undefined)} />}
    </>
  );
}
