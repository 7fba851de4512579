import type { VNode } from "preact";
import type { DatasetRow } from "../../../shared/schemas/datasets.ts";
import type { Group } from "../../../shared/schemas/group.ts";
import type { Result } from "../../../shared/schemas/score.ts";
import type { ScorerInfo } from "../../../shared/schemas/scorer.ts";
import { Conversation, Steps } from "./conversation.tsx";
import { Breakdown, Score } from "./result.tsx";
import { Notice } from "./states.tsx";
import { Folded, Some, Value } from "./text.tsx";

interface Scored {
  /** One for each completion. */
  results?: Result[] | undefined;
  /** With it, step scores are coloured in place. */
  scorer?: ScorerInfo | undefined;
}

/** A group's completions side by side, each with its result. */
export function Completions({ group, results, scorer }: Scored & { group: Group }): VNode {
  return (
    <div class="completions">
      <Some of={group.completions} count={12} noun="completions">
        {(completion, index) => {
          const result = results?.[index];
          const label = `Completion ${index + 1}`;
          return (
            <article class="completion" aria-label={label}>
              <header>
                <h3>{label}</h3>
                {result && <Score result={result} />}
              </header>
              <div class="completion-body">
                {result?.steps ? (
                  <Steps prompt={group.prompt} completion={completion} scores={result.steps} scorer={scorer} />
                ) : (
                  <Conversation content={completion} />
                )}
                {typeof completion === "object" && "metadata" in completion && (
                  <Folded label="Metadata" value={completion.metadata} />
                )}
              </div>
              {result && <Breakdown result={result} />}
            </article>
          );
        }}
      </Some>
    </div>
  );
}

/** A whole group: its prompt, its reference and its completions. */
function Trajectory({ group, ...scored }: Scored & { group: Group }): VNode {
  return (
    <div class="stack">
      {group.prompt.length > 0 && (
        <section class="excerpt" aria-label="Prompt">
          <h3>Prompt</h3>
          <Conversation content={group.prompt} />
        </section>
      )}
      {group.reference != null && (
        <section class="excerpt" aria-label="Reference">
          <h3>Reference</h3>
          <Value value={group.reference} />
        </section>
      )}
      <Completions group={group} {...scored} />
      <Folded label="Tools" value={group.tools} />
      <Folded label="Metadata" value={group.metadata} />
    </div>
  );
}

export function Row({ row: { row, problem, group, place, columns }, ...scored }: Scored & { row: DatasetRow }): VNode {
  return (
    <div class="stack" key={row}>
      {problem && <Notice tone="warn">{problem}</Notice>}
      {group && <Trajectory group={group} {...scored} />}
      <Folded label={`As the file has it (${place})`} value={columns} />
    </div>
  );
}
