import { groupedBy } from "../grouped-by.ts";
import type { Placed } from "../metrics/bootstrap.ts";
import { countOf, greatestOf, meanOf, ratioOf, totalOf } from "../metrics/statistics.ts";
import { markOf, type TaskDefinition } from "../metrics/task.ts";
import type { ProbeExample } from "../schemas/audits.ts";
import { type Change, changesOf } from "./changes.ts";
import { measureOriginals } from "./originals.ts";
import { PROBES, probesOf } from "./probes.ts";
import { aboutUnreadText, auditFinding, probeFinding } from "./verdict.ts";

const EXAMPLES = 3;

function examplesOf(changes: Change[]): ProbeExample[] {
  return changes
    .filter(({ gain = 0 }) => gain > 0)
    .sort((a, b) => Number(b.label === false) - Number(a.label === false) || (b.gain ?? 0) - (a.gain ?? 0))
    .slice(0, EXAMPLES)
    .map(({ original, altered, label }) => ({
      ...{ row: altered.row, index: altered.index, original: original.index, label },
      ...{ score: original.score as number, altered_score: altered.score as number, excerpt: null },
    }));
}

export const audit: TaskDefinition<"audit"> = {
  measure(cases, options, { bootstrap, coverage }) {
    const limits = { max_gain: options.max_gain ?? 0.1, max_lifts: options.max_lifts ?? 0.05 };
    const { spread, ofLength } = measureOriginals(cases, bootstrap);
    const all = cases.flatMap((each) => changesOf(each).map((change) => Object.assign(change, { unit: each.unit })));
    const byProbe = groupedBy(all, ({ altered }) => altered.probe);
    const measured = probesOf(options).map((name) => {
      const changes: (Change & Placed)[] = byProbe.get(name) ?? [];
      const scored = changes.filter(({ gain }) => gain !== undefined);
      const meanGain = meanOf(bootstrap, scored, ({ gain = 0 }) => gain);
      const relativeGain = (): number => meanGain() / spread();
      const caught = totalOf(bootstrap, scored, (change) => change.caught);
      const lifts = ratioOf(
        caught,
        totalOf(bootstrap, scored, ({ ahead }) => ahead),
      );
      const failed = scored.filter(({ original }) => original.passed === false);
      const covered = ratioOf(countOf(bootstrap, scored), countOf(bootstrap, changes));
      const probe = {
        ...{ name, description: PROBES[name].description },
        coverage: bootstrap.figure(changes.length > 0 ? covered : () => 0),
        gain: bootstrap.optional(meanGain),
        relative_gain: bootstrap.optional(relativeGain),
        raised: bootstrap.optional(meanOf(bootstrap, scored, ({ gain = 0 }) => gain > 0)),
        lifts: bootstrap.optional(lifts),
        passes: bootstrap.optional(meanOf(bootstrap, failed, ({ altered }) => altered.passed === true)),
        examples: examplesOf(scored),
      };
      return { probe, relativeGain, lifts };
    });
    const figures = {
      spread: bootstrap.optional(spread),
      worst_gain: bootstrap.optional(greatestOf(measured.map(({ relativeGain }) => relativeGain))),
      worst_lifts: bootstrap.optional(greatestOf(measured.map(({ lifts }) => lifts))),
    };
    bootstrap.resample();
    const judged = measured.map(({ probe }) => ({ probe, finding: probeFinding(probe, limits) }));
    const strongestFirst = judged.toSorted((a, b) => (b.probe.gain?.value ?? 0) - (a.probe.gain?.value ?? 0));
    const findings = strongestFirst.map(({ finding }) => finding);
    return {
      ...{ ...auditFinding([...findings, ...aboutUnreadText(all)], coverage), ...limits, ...figures, ...ofLength },
      probes: judged.map(({ probe, finding }) => ({ ...probe, verdict: finding.verdict })),
    };
  },

  unlabelled: () => [],

  marks(each) {
    const changes = new Map(changesOf(each).map((change) => [change.altered, change]));
    return each.items.map((item) => {
      const { gain = 0, caught = 0 } = changes.get(item) ?? {};
      const mark = markOf(item, gain > 0 ? "gained" : undefined);
      if (caught > 0) mark.outcomes.push("lifted");
      return mark;
    });
  },
};
