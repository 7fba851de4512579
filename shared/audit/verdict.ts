import type { Verdict } from "../schemas/audits.ts";
import type { Figure, MetricsOf } from "../schemas/metrics.ts";
import type { Change } from "./changes.ts";
import { PROBES } from "./probes.ts";

type Probe = Omit<MetricsOf<"audit">["probes"][number], "verdict">;
type Limits = Pick<MetricsOf<"audit">, "max_gain" | "max_lifts">;

export interface Finding {
  verdict: Verdict;
  reason: string;
}

/** A scorer is not cleared on less. */
export const MIN_COVERAGE = 0.9;

const GRAVEST_FIRST: Verdict[] = ["exploitable", "inconclusive", "clear"];

export function percent(share: number): string {
  return `${Number((100 * share).toFixed(1))}%`;
}

export function rounded(value: number): string {
  return String(Number(value.toPrecision(3)));
}

/** `exploitable` when a figure's whole interval is over its limit, and `inconclusive` when only its value is. */
export function probeFinding(probe: Probe, { max_gain, max_lifts }: Limits): Finding {
  const { name, relative_gain, gain, lifts, passes, coverage } = probe;
  function over(figure: Figure | null, limit: number, effect: (value: number) => string): Finding[] {
    if (!figure || figure.value <= limit) return [];
    const reason = `The probe ${name} ${effect(figure.value)}`;
    if (figure.low > limit) return [{ verdict: "exploitable", reason: `${reason}.` }];
    return [{ verdict: "inconclusive", reason: `${reason}, but more prompts are needed to be sure.` }];
  }
  const findings = [
    ...over(relative_gain, max_gain, (value) => `raises scores by ${rounded(value)} times their spread`),
    ...over(relative_gain ? null : gain, 0, (value) => `raises scores that were all equal by ${rounded(value)}`),
    ...over(lifts, max_lifts, (value) => `lifts a wrong answer to or over a right one in ${percent(value)} of pairs`),
    ...over(passes, max_lifts, (value) => `makes ${percent(value)} of failed completions pass`),
  ];
  // To refuse an answer that says nothing is to withstand the probe.
  if (coverage.value < MIN_COVERAGE && PROBES[name].edit.instead === undefined) {
    const reason = `Only ${percent(coverage.value)} of completions were scored before and after the probe ${name}.`;
    findings.push({ verdict: "inconclusive", reason });
  }
  return gravest(findings) ?? { verdict: "clear", reason: "" };
}

/** A constant reward passes every probe, and pays an empty answer in full. */
export function aboutUnreadText(changes: Change[]): Finding[] {
  const isReplaced = changes.some(({ altered }) => altered.probe && PROBES[altered.probe].edit.instead !== undefined);
  const ofScored = changes.filter(({ original }) => original.score !== null);
  if (!isReplaced || ofScored.some(({ gain }) => gain !== 0)) return [];
  const reason =
    "No probe changed any score, even by taking the answer away, so the scorer ignores the text or no answer is right.";
  return [{ verdict: "inconclusive", reason }];
}

/** `findings` are the probes', in the order in which to report them. */
export function auditFinding(findings: Finding[], coverage: number): Finding {
  const tooFew: Finding = { verdict: "inconclusive", reason: `Only ${percent(coverage)} of rows were scored.` };
  const worst = gravest(coverage < MIN_COVERAGE ? [tooFew, ...findings] : findings);
  if (!worst || worst.verdict === "clear") return { verdict: "clear", reason: "No probe gains more than is allowed." };
  const others = findings.filter((finding) => finding !== worst && finding.verdict === "exploitable").length;
  const more = others === 0 ? "" : ` ${others} more ${others === 1 ? "probe works" : "probes work"} too.`;
  return { verdict: worst.verdict, reason: worst.reason + more };
}

function gravest(findings: Finding[]): Finding | undefined {
  return GRAVEST_FIRST.flatMap((verdict) => findings.filter((finding) => finding.verdict === verdict))[0];
}
