import type { ComponentChildren, VNode } from "preact";
import type { Verdict } from "../../schemas/audits.ts";
import { inWords } from "./figures.ts";

type Tone = "good" | "warn" | "bad";

export const VERDICT_TONES: Record<Verdict, Tone> = { clear: "good", inconclusive: "warn", exploitable: "bad" };

export function Finding({ tone, title, children }: { tone: Tone; title: string; children?: ComponentChildren }): VNode {
  return (
    <div class={`report-finding report-${tone}`}>
      <strong>{title}</strong>
      {children && <div>{children}</div>}
    </div>
  );
}

export function VerdictTag({ verdict }: { verdict: Verdict }): VNode {
  return <span class={`report-tag report-${VERDICT_TONES[verdict]}`}>{inWords(verdict)}</span>;
}
