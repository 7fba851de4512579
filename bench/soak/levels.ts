import { median } from "../table.ts";
import type { Sample } from "./samples.ts";

export interface Trend {
  kind: string;
  measure: keyof typeof NOISE;
  /** The median of each quarter of the run. */
  quarters: number[];
  isLevel: boolean;
}

/** Growth that is let pass however small the process: about one collection's worth, and a few connections. */
const NOISE = { mebibytes: 16, files: 8 };
const MAX_GROWTH = 0.1;
/** These start for one call and end with it, so a sample finds any number of them up to their limit. */
const BRIEF = new Set(["files/main", "text-trial", "ended"]);

/**
 * Sums the processes of each kind, so that leaked processes count too. The first quarter is for warming up, and the
 * last is compared with the second.
 */
export function trendsOf(samples: Sample[]): Trend[] {
  const kinds = new Set(samples.flat().map(({ kind }) => kind));
  return [...kinds].flatMap((kind) =>
    (["mebibytes", "files"] as const).map((measure) => {
      const sums = samples.map((all) => all.reduce((sum, one) => sum + (one.kind === kind ? one[measure] : 0), 0));
      const parts = [0, 1, 2, 3].map((index) => sums.slice((index * sums.length) / 4, ((index + 1) * sums.length) / 4));
      const quarters = parts.map(median);
      const [before = 0, after = 0] = [BRIEF.has(kind) ? Math.max(...(parts[1] ?? [])) : quarters[1], quarters[3]];
      return { kind, measure, quarters, isLevel: after - before <= Math.max(NOISE[measure], MAX_GROWTH * before) };
    }),
  );
}
