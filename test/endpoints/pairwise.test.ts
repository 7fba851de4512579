import fc from "fast-check";
import { expect, test } from "vitest";
import { pairsOf } from "../../gpu-workers/endpoints/pairwise.ts";
import { failing, type Handler, judging, startFakeEndpoints } from "../support/fake-endpoint.ts";
import { startPlatform } from "../support/platform.ts";

const fake = await startFakeEndpoints();
const platform = await startPlatform({ args: ["--allow-private-endpoints"] });
const longerWins = judging(({ responses: [a, b] }) =>
  a.length === b.length ? "tie" : a.length > b.length ? "A" : "B",
);

async function compare(handler: Handler, completions: string[], options = {}) {
  const { name, received } = await fake.add(platform, handler);
  const { scorer, groups } = await platform.score({ type: "judge", mode: "pairwise", endpoint: name, ...options }, [
    { prompt: "Q", completions },
  ]);
  return { scorer, received, results: groups[0].results, scores: groups[0].results.map(({ score }) => score) };
}

test("each pair is judged in both orders, and the score is the share won", async () => {
  const { scorer, scores, results, received } = await compare(longerWins, ["bb", "ccc", "dd"]);
  expect(scores).toEqual([0.25, 1, 0.25]);
  expect(results[0].details).toEqual({ opponents: [1, 2], shares: [0, 0.5] });
  expect(received.map(({ responses }) => responses.join(" ")).sort()).toEqual([
    "bb ccc",
    "bb dd",
    "ccc bb",
    "ccc dd",
    "dd bb",
    "dd ccc",
  ]);
  expect(scorer.needs_whole_groups).toBe(true);
});

test("a judge that always takes the first favours none", async () => {
  expect(
    (
      await compare(
        judging(() => "A"),
        ["a", "b", "c"],
      )
    ).scores,
  ).toEqual([0.5, 0.5, 0.5]);
});

test("equal completions tie, and cut-off reasoning loses, without a call", async () => {
  const { scores, received } = await compare(longerWins, ["a", "a", "<think>long and endless"]);
  expect([scores, received]).toEqual([[0.75, 0.75, 0], []]);
});

test("a completion that the judge cannot take fails alone", async () => {
  const picky: Handler = (...call) => (call[0].responses.includes("too long") ? failing(400) : longerWins)(...call);
  expect((await compare(picky, ["a", "too long", "bb"])).scores).toEqual([0, null, 1]);
});

test("a comparison that fails in one order is a win for neither", async () => {
  const flaky: Handler = (...call) => (call[0].responses.join() === "a,bb" ? "Hmm" : longerWins(...call));
  expect((await compare(flaky, ["a", "bb", "ccc"])).scores).toEqual([null, null, 1]);
});

test("a group of one has no score", async () => {
  expect((await compare(longerWins, ["a"])).results).toMatchObject([
    { score: null, error: { code: "invalid_completion" } },
  ]);
});

test("a large group costs max_opponents calls a completion", async () => {
  const completions = Array.from({ length: 30 }, (_, index) => `${index}`);
  expect((await compare(longerWins, completions, { max_opponents: 4 })).received).toHaveLength(120);
});

test("all meet equally many others, none twice and no more than allowed", () => {
  fc.assert(
    fc.property(fc.integer({ min: 2, max: 80 }), fc.integer({ min: 2, max: 64 }), (size, most) => {
      const rows = [...Array(size).keys()];
      const pairs = pairsOf(rows, most);
      const met = rows.map((row) => pairs.filter((pair) => pair.includes(row)).length);
      expect(new Set(pairs.map((pair) => pair.toSorted().join())).size).toBe(pairs.length);
      expect(new Set(met)).toEqual(new Set([size - 1 <= most ? size - 1 : most - (most % 2)]));
    }),
    { seed: 1 },
  );
});
