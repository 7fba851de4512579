import { startServer } from "./server.ts";
import { median, type Table } from "./table.ts";
import { compareRates, type ThroughputOptions, transformersWays, type Ways } from "./throughput.ts";
import { startTransformers } from "./transformers.ts";
import { type TextGroup, type Timed, wordSource } from "./workloads.ts";

const PROBLEM_TOKENS = 96;
/** With its separator. */
const STEP_TOKENS = 32;
/** Four to eleven steps, twice over. */
const SIXTEEN = Array.from({ length: 16 }, (_, index) => 4 + (index % 8));
const LONG_SOLUTION_STEPS = 20;

/** A process reward model on many solutions to one problem, and on one solution as it grows. */
export async function measureSteps({
  python,
  checkpoint,
  threads,
  runs,
}: Omit<ThroughputOptions, "groups">): Promise<Table[]> {
  const words = wordSource(checkpoint);
  const steps = (count: number): string[] => Array.from({ length: count }, () => words(STEP_TOKENS - 1));
  const problem = (counts: number[]): TextGroup[] => [
    { prompt: words(PROBLEM_TOKENS), completions: counts.map((count) => ({ steps: steps(count) })) },
  ];
  const server = await startServer(checkpoint, threads);
  const transformers = startTransformers(python, checkpoint, threads);

  async function stepByStep(): Promise<Pick<Timed, "seconds" | "computedTokens">> {
    const [prompt, all] = [words(PROBLEM_TOKENS), steps(LONG_SOLUTION_STEPS)];
    const total = { seconds: 0, computedTokens: 0 };
    for (let count = 1; count <= all.length; count++) {
      const timed = await server.score([[{ prompt, completions: [{ steps: all.slice(0, count) }] }]]);
      total.seconds += timed.seconds;
      total.computedTokens += timed.computedTokens ?? Number.NaN;
    }
    return total;
  }

  try {
    const ways: Ways = await transformersWays(transformers, ["padded", "alone", "reused"], () => problem([3, 4, 5]));
    ways.set("Rewardline", (groups) => server.score([groups]));
    const tokens = SIXTEEN.reduce((sum, count) => sum + PROBLEM_TOKENS + count * STEP_TOKENS, 0);
    const workload = { make: () => problem(SIXTEEN), tokens };
    const rates = await compareRates(ways, workload, runs, transformers);

    const [once, growing] = [[], []] as [Timed[], Awaited<ReturnType<typeof stepByStep>>[]];
    for (let run = 0; run < runs; run++) {
      once.push(await server.score([problem([LONG_SOLUTION_STEPS])]));
      growing.push(await stepByStep());
    }
    const [base = [], grown = []] = [once, growing].map((each) => [
      median(each.map(({ computedTokens = Number.NaN }) => computedTokens)),
      median(each.map(({ seconds }) => seconds)),
    ]);
    const row = (name: string, figures: number[]): string[] => [
      name,
      ...figures.flatMap((figure, index) => [
        figure.toFixed(2 * index),
        (figure / (base[index] ?? Number.NaN)).toFixed(2),
      ]),
    ];
    return [
      [["Scored by", "Solutions/s", "Range", "Times padded", "Largest error"], ...rates],
      [
        ["20 steps", "Tokens computed", "Times one pass", "Seconds", "Times one pass"],
        row("in one request", base),
        row("a request a step", grown),
      ],
    ];
  } finally {
    transformers.stop();
    await server.stop();
  }
}
