import type { VNode } from "preact";
import { asText } from "../../../shared/json.ts";
import type { Result } from "../../../shared/schemas/score.ts";
import { formatNumber } from "../../../shared/views/format.ts";
import { Badge, Notice } from "./states.tsx";
import { Folded } from "./text.tsx";

/** A score with its verdict. What has no score says so, and never shows a number. */
export function Score({ result: { score, passed }, isBrief }: { result: Result; isBrief?: boolean }): VNode {
  if (score === null) return <Badge tone="warn">no score</Badge>;
  if (isBrief)
    return <Badge tone={passed === undefined ? "neutral" : passed ? "good" : "bad"}>{formatNumber(score)}</Badge>;
  return (
    <span class="score">
      {passed !== undefined && <Badge tone={passed ? "good" : "bad"}>{passed ? "passed" : "failed"}</Badge>}
      <strong title={`${score}`}>{formatNumber(score)}</strong>
    </span>
  );
}

function Parts({ label, parts }: { label: string; parts: [name: string, score: number | null][] }): VNode | null {
  if (parts.length === 0) return null;
  return (
    <table class="parts" aria-label={label}>
      <caption class="caption">{label}</caption>
      <tbody>
        {parts.map(([name, score]) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            <td>{score === null ? <span class="muted">not scored</span> : formatNumber(score)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** All that a result has besides its score and its steps. */
export function Breakdown({ result }: { result: Result }): VNode {
  const { error, components = {}, channels = {}, advantage, truncated, details } = result;
  const { answer, reason, ...rest } = details ?? {};
  return (
    <div class="breakdown">
      {error && (
        <Notice tone="warn">
          <p>{error.message}</p>
          <p class="note">
            {error.code} · the {error.fault}'s fault
          </p>
        </Notice>
      )}
      <Parts label="Components" parts={Object.entries(components)} />
      <Parts label="Channels" parts={Object.entries(channels).map(([name, { score }]) => [name, score])} />
      {advantage !== undefined && <p class="note">Advantage {formatNumber(advantage)}</p>}
      {truncated && <p class="note">The input was cut to fit the model.</p>}
      {answer != null && <p class="note">Answer found: {asText(answer)}</p>}
      {reason != null && <p class="note">Reason: {asText(reason)}</p>}
      {Object.keys(rest).length > 0 && <Folded label="Details" value={rest} />}
    </div>
  );
}
