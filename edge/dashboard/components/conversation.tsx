import type { VNode } from "preact";
import { sigmoid } from "../../../shared/arithmetic.ts";
import { conversationOf, turnText } from "../../../shared/conversation/conversation.ts";
import { solutionOf } from "../../../shared/conversation/steps.ts";
import { completionContent } from "../../../shared/conversation/turns.ts";
import type { Completion, Group, Message } from "../../../shared/schemas/group.ts";
import type { ModelInfo, ScorerInfo } from "../../../shared/schemas/scorer.ts";
import { formatNumber } from "../../../shared/views/format.ts";
import { LongText, Some, Value } from "./text.tsx";

/** A message's text, with a word for each part that is not text. */
export function textOf({ content }: Message): string {
  return typeof content === "string" ? content : (content ?? []).map(({ type, text }) => text ?? `[${type}]`).join("");
}

function ToolCall({ call }: { call: Record<string, unknown> }): VNode {
  const { name, arguments: given = call } = (call.function ?? call) as Record<string, unknown>;
  return (
    <div class="tool-call">
      <span class="mono">{typeof name === "string" ? name : "tool call"}</span>
      <Value value={given} />
    </div>
  );
}

function Turn({ message }: { message: Message }): VNode {
  const { role, name, reasoning_content: reasoning, tool_calls: calls } = message;
  const isTool = ["tool", "function", "ipython"].includes(role);
  const text = textOf(message);
  return (
    <div class="turn" data-role={isTool ? "tool" : role}>
      <span class="caption">
        {role}
        {typeof name === "string" && <code> · {name}</code>}
      </span>
      {typeof reasoning === "string" && (
        <div class="muted">
          <LongText text={reasoning} />
        </div>
      )}
      {text && <LongText text={text} isCode={isTool} />}
      <Some of={calls ?? []} count={20} noun="calls">
        {(call) => <ToolCall call={call} />}
      </Some>
    </div>
  );
}

/** A prompt or a completion: plain text, or messages with their roles and tool calls. */
export function Conversation({ content }: { content: Completion }): VNode {
  const turns = completionContent(content);
  if (turns.length === 0) return <p class="muted">(empty)</p>;
  if (typeof turns === "string") return <LongText text={turns} />;
  return (
    <div class="turns">
      <Some of={turns} count={50} noun="messages">
        {(message) => <Turn message={message} />}
      </Some>
    </div>
  );
}

type Piece = { message: Message } | { text: string; step: number };

/** The models in a scorer that give a score for each step. */
function stepModelsOf(scorer: object): ModelInfo[] {
  if ("parts" in scorer) return Object.values(scorer.parts as Record<string, object>).flatMap(stepModelsOf);
  return "digest" in scorer && "aggregate" in scorer ? [scorer as ModelInfo] : [];
}

/** Cuts the completion as the model did. What is not a step, such as a tool's output, stays between them. */
function piecesOf(prompt: Group["prompt"], completion: Completion, scorer: ModelInfo): Piece[] {
  const { turns } = solutionOf(completion, conversationOf(prompt, completion, scorer).completion, scorer.split);
  let step = 0;
  return turns.flatMap(({ turn, steps }): Piece[] =>
    steps.length === 0
      ? [{ message: turn }]
      : steps.map(({ text }) => ({ text: text || turnText(turn), step: step++ })),
  );
}

interface StepsProps {
  prompt: Group["prompt"];
  completion: Completion;
  scores: number[];
  scorer: ScorerInfo | undefined;
}

/** Each step in the colour of its score. Where it is not certain how they were cut, the scores are only listed. */
export function Steps({ prompt, completion, scores, scorer }: StepsProps): VNode {
  const [model, other] = stepModelsOf(scorer ?? {});
  const pieces = model && !other ? piecesOf(prompt, completion, model) : [];
  if (pieces.filter((piece) => "step" in piece).length !== scores.length) {
    return (
      <>
        <Conversation content={completion} />
        <p class="note">Step scores: {scores.map((score) => formatNumber(score)).join(", ")}</p>
      </>
    );
  }
  const areProbabilities = scores.every((score) => score >= 0 && score <= 1);
  function step(text: string, score: number): VNode {
    const share = areProbabilities ? score : sigmoid(score);
    return (
      <div class="step" style={{ "--share": `${Math.round(100 * share)}%` }}>
        <LongText text={text} />
        <span class="step-score">{formatNumber(score)}</span>
      </div>
    );
  }
  return (
    <div class="steps">
      <Some of={pieces} count={100} noun="steps">
        {(piece) =>
          "step" in piece ? step(piece.text, scores[piece.step] as number) : <Turn message={piece.message} />
        }
      </Some>
    </div>
  );
}
