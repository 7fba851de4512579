// Decides which completions of a group become training data.

export interface Candidate {
  score: number;
  /** The same for two that have the same prompt and the same completion. */
  content: string;
}

export interface Rule {
  /** The best so many of each group. */
  top?: number | undefined;
  /** Only scores over this. In a pair it holds for the chosen one. */
  above?: number | undefined;
  /** The best and the worst of each group, when they are at least `margin` apart. */
  pairs?: { margin: number } | undefined;
}

/** `duplicates` counts completions. The others count completions too, but in pairs they count groups. */
export interface LeftOut {
  duplicates: number;
  ties: number;
  not_above: number;
  outranked: number;
  within_margin: number;
  alone: number;
}

export interface Selection<Each> {
  /** One completion each, or the chosen and the rejected. */
  examples: Each[][];
  leftOut: Partial<LeftOut>;
}

/** 0.3 - 0.1 is a little under 0.2 in binary. */
const ROUNDING = 1e-12;

/** `group` is in the input's order, which decides between equal scores and between duplicates. */
export function select<Each extends Candidate>(group: Each[], rule: Rule): Selection<Each> {
  const seen = new Set<string>();
  const distinct = group.filter(({ content }) => !seen.has(content) && seen.add(content));
  const ranked = distinct.toSorted((a, b) => b.score - a.score);
  const { examples, leftOut } = rule.pairs ? pairOf(ranked, rule.pairs.margin, rule) : bestOf(ranked, group, rule);
  return { examples, leftOut: { ...leftOut, duplicates: group.length - distinct.length } };
}

function bestOf<Each extends Candidate>(ranked: Each[], group: Each[], { top, above }: Rule): Selection<Each> {
  // Without a threshold only rank vouches for a completion, and those that share the last place have beaten none.
  const least = ranked.at(-1)?.score;
  const isLastShared = group.filter(({ score }) => score === least).length > 1;
  const fit = ranked.filter(({ score }) => (above === undefined ? !isLastShared || score !== least : score > above));
  const taken = fit.slice(0, top);
  return {
    examples: taken.map((each) => [each]),
    leftOut: {
      [above === undefined ? "ties" : "not_above"]: ranked.length - fit.length,
      outranked: fit.length - taken.length,
    },
  };
}

function pairOf<Each extends Candidate>(ranked: Each[], margin: number, { above = -Infinity }: Rule): Selection<Each> {
  const [chosen] = ranked;
  const rejected = ranked.find(({ score }) => score === ranked.at(-1)?.score);
  const none = (reason: keyof LeftOut): Selection<Each> => ({ examples: [], leftOut: { [reason]: 1 } });
  if (!chosen || !rejected || ranked.length === 1) return none("alone");
  if (chosen.score === rejected.score) return none("ties");
  if (chosen.score <= above) return none("not_above");
  const slack = ROUNDING * Math.max(Math.abs(chosen.score), Math.abs(rejected.score));
  if (chosen.score - rejected.score < margin - slack) return none("within_margin");
  return { examples: [[chosen, rejected]], leftOut: {} };
}
