import "./outcome.css";
import type { VNode } from "preact";
import { formatCount } from "../../../../shared/limits.ts";
import type { Group } from "../../../../shared/schemas/group.ts";
import type { BestCandidate, PromptResult } from "../../../../shared/schemas/searches.ts";
import { formatNumber } from "../../../../shared/views/format.ts";
import { Conversation } from "../../components/conversation.tsx";
import { Card, type Fact } from "../../components/layout.tsx";
import { Badge } from "../../components/states.tsx";

export function spentFacts({
  drawn,
  verified,
  verifier_errors,
  cost,
}: Omit<PromptResult, "index" | "id" | "prompt">): Fact[] {
  return [
    { label: "Drawn", value: formatCount(drawn) },
    {
      label: "Verified",
      value: formatCount(verified),
      note: verifier_errors > 0 && `${formatCount(verifier_errors)} gave an error`,
    },
    { label: "Cost", value: formatNumber(cost), note: "In the search's units" },
  ];
}

export function VerdictBadge({ passed }: Pick<BestCandidate, "passed">): VNode {
  if (passed === null) return <Badge tone="warn">not verified</Badge>;
  return <Badge tone={passed ? "good" : "bad"}>{passed ? "passed" : "failed"}</Badge>;
}

function describe({ index, score, votes }: BestCandidate): string {
  const parts = [
    `Candidate ${index}`,
    score !== null && `ranker's score ${formatNumber(score)}`,
    votes !== undefined && `${formatCount(votes)} ${votes === 1 ? "vote" : "votes"}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

export function PromptAndAnswer({
  prompt,
  best,
}: {
  prompt: Group["prompt"] | undefined;
  best: BestCandidate | null;
}): VNode {
  return (
    <div class="columns wide search-texts">
      {prompt !== undefined && (
        <Card title="Prompt">
          <Conversation content={prompt} />
        </Card>
      )}
      {best && (
        <Card title="Best answer" description={describe(best)} actions={<VerdictBadge passed={best.passed} />}>
          <Conversation content={best.completion} />
        </Card>
      )}
    </div>
  );
}
