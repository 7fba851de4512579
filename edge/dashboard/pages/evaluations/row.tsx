import "./row.css";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { formatCount } from "../../../../shared/limits.ts";
import type { EvaluatedCompletion, Evaluation, EvaluationRow } from "../../../../shared/schemas/evaluations.ts";
import type { Outcome } from "../../../../shared/schemas/metrics.ts";
import { inWords, OUTCOME_LABELS } from "../../../../shared/views/evaluations/figures.ts";
import { scorerNames } from "../../../../shared/views/evaluations/measured.ts";
import { formatNumber, signed } from "../../../../shared/views/format.ts";
import { Conversation, Steps } from "../../components/conversation.tsx";
import { Card } from "../../components/layout.tsx";
import { Breakdown, Score } from "../../components/result.tsx";
import { Badge, Notice, type Tone } from "../../components/states.tsx";
import { Folded, Some } from "../../components/text.tsx";

interface RowProps {
  evaluation: Evaluation;
  row: EvaluationRow;
  /** Whose results are shown in full. */
  scorer: number;
}

function toneOf(outcome: Outcome): Tone {
  if (["right", "true_accept", "true_reject", "passed"].includes(outcome)) return "good";
  return ["tie", "unscored", "unlabelled", "unsolved"].includes(outcome) ? "warn" : "bad";
}

function Outcomes({ outcomes }: { outcomes: Outcome[] }): VNode[] {
  return outcomes.map((outcome) => <Badge tone={toneOf(outcome)}>{OUTCOME_LABELS[outcome].toLowerCase()}</Badge>);
}

function headingOf({ label, probe, original }: EvaluatedCompletion, index: number, { task }: Evaluation): string {
  if (probe) return `Completion ${(original ?? 0) + 1} with ${inWords(probe).toLowerCase()}`;
  if (label === null) return `Completion ${index + 1}`;
  if (task.type === "preference") return label ? "Chosen" : "Rejected";
  return `Completion ${index + 1}, labelled ${label ? "right" : "wrong"}`;
}

function CompletionCard({
  evaluation,
  row,
  scorer,
  index,
  shared,
}: RowProps & { index: number; shared: Outcome[] }): VNode {
  const each = row.completions[index] as EvaluatedCompletion;
  const { completion, scorers, wrong_steps = [], original } = each;
  const { result, outcomes = [] } = scorers[scorer] ?? {};
  const own = outcomes.filter((outcome) => !shared.includes(outcome));
  const before = original === undefined ? undefined : row.completions[original]?.scorers[scorer]?.result.score;
  const heading = headingOf(each, index, evaluation);
  const info = [evaluation, ...evaluation.comparisons][scorer]?.scorer;
  return (
    <article class="completion" aria-label={heading}>
      <header>
        <h3>{heading}</h3>
        <span class="score">
          {before != null && result?.score != null && (
            <span class="note">{signed(formatNumber)(result.score - before)}</span>
          )}
          {result && <Score result={result} />}
        </span>
      </header>
      <div class="completion-body">
        {own.length > 0 && (
          <div class="row">
            <Outcomes outcomes={own} />
          </div>
        )}
        {wrong_steps.length > 0 && (
          <p class="note">Labelled wrong, counting from 1: step {wrong_steps.map((step) => step + 1).join(", ")}</p>
        )}
        {completion !== null &&
          (result?.steps ? (
            <Steps prompt={row.prompt ?? ""} completion={completion} scores={result.steps} scorer={info} />
          ) : (
            <Conversation content={completion} />
          ))}
      </div>
      {result && <Breakdown result={result} />}
      <div class="breakdown">
        {scorerNames(evaluation).map(
          (name, place) =>
            place !== scorer &&
            scorers[place] && (
              <div class="row spread note">
                {name} <Score result={scorers[place].result} />
              </div>
            ),
        )}
      </div>
    </article>
  );
}

/** The places of a row's completions: each original before what was made of it, or for best of N the best first. */
function orderOf({ evaluation, row: { completions }, scorer }: RowProps): number[] {
  const rank = (index: number): number =>
    evaluation.task.type === "best_of_n"
      ? -(completions[index]?.scorers[scorer]?.result.score ?? -Number.MAX_VALUE)
      : (completions[index]?.original ?? index);
  return completions.map((_, index) => index).sort((one, other) => rank(one) - rank(other));
}

/** The places of those that match, of what they were made from, and of the right ones that they were lifted over. */
function askedFor({ row: { completions }, scorer }: RowProps): Set<number | undefined> {
  const isLifted = completions.some(({ matches, scorers }) => matches && scorers[scorer]?.outcomes.includes("lifted"));
  return new Set(
    completions.flatMap(({ matches, original, label, probe }, index) =>
      matches || (isLifted && label && !probe) ? [index, original] : [],
    ),
  );
}

export function EvaluatedRow(props: RowProps): VNode {
  const { evaluation, row, scorer } = props;
  const { completions, prompt } = row;
  const [isWhole, setWhole] = useState(evaluation.task.type === "preference" || evaluation.task.type === "best_of_n");
  const asked = askedFor(props);
  const shown = orderOf(props).filter((index) => isWhole || asked.has(index));
  // What holds for every completion is said once, of the row.
  const [first = [], ...others] = completions.map(({ scorers }) => scorers[scorer]?.outcomes ?? []);
  const shared = first.filter((outcome) => others.every((outcomes) => outcomes.includes(outcome)));
  const facts = [row.id !== null && `id ${row.id}`, row.subset, row.step !== undefined && `step ${row.step}`];
  return (
    <Card
      title={`Row ${row.row}`}
      description={facts.filter(Boolean).join(" · ")}
      actions={<Outcomes outcomes={shared} />}
    >
      {row.problem && <Notice tone="warn">{row.problem}</Notice>}
      {prompt !== null && prompt.length > 0 && <Conversation content={prompt} />}
      <Folded label="Reference" value={row.reference} />
      {!row.problem && (
        <div class="completions evaluated">
          <Some of={shown} count={6} noun="completions">
            {(index) => <CompletionCard key={index} {...props} index={index} shared={shared} />}
          </Some>
        </div>
      )}
      {shown.length < completions.length && (
        <button type="button" class="link" onClick={() => setWhole(true)}>
          Show the row's other completions ({formatCount(completions.length - shown.length)})
        </button>
      )}
    </Card>
  );
}
