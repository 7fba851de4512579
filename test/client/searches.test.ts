import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { type Completion, Rewardline, type RewardlineError, type SearchEvent } from "../../cli/client/index.ts";
import { Supply } from "../../cli/client/search-functions.ts";
import { collected } from "../support/collected.ts";
import { newCustomer } from "../support/customers.ts";
import { meddlingProxy } from "../support/meddling-proxy.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { BY_FIELDS, recorded } from "../support/searches.ts";

const platform = await startPlatform();
const { searches, evaluations, datasets, ...client } = new Rewardline({ url: platform.url, key: KEY });

const ASKED = { prompt: "Count.", costs: { draw: 1, verify: 3 }, budget: { max_draws: 30 } };
const numbers = (count: number) => Array.from({ length: count }, (_, index) => `${index}`);
const never = () => new Promise<never>(() => {});
const failureOf = (work: Promise<unknown>) => work.catch((error) => error) as Promise<RewardlineError>;

/** Gives "0", "1", "2" and so on, and notes what it was asked for. */
function counter() {
  const asked: number[] = [];
  let next = 0;
  function generate(count: number) {
    asked.push(count);
    return Array.from({ length: count }, () => `${next++}`);
  }
  return { asked, generate };
}

test("the plain routes take a search from its candidates to its deletion", async () => {
  const { id, needs } = await searches.create({ ...ASKED, verifier: { type: "caller" } });
  expect(needs).toEqual({ candidates: 3 });
  await searches.addCandidates(id, { candidates: ["a", "b"], last: true });
  expect((await searches.wait(id)).needs).toEqual({ verdicts: [{ index: 0, completion: "a" }] });
  expect(await searches.addVerdicts(id, { verdicts: [{ index: 0, passed: true }] })).toMatchObject({ cost: 5 });
  expect((await collected(searches.trace(id, { from: 1 }))).map(({ type }) => type)).toEqual(["draw", "verdict"]);
  expect((await searches.list({ limit: 1 })).searches).toMatchObject([{ id, status: "found" }]);
  await searches.delete(id);
  await expect(searches.get(id)).rejects.toMatchObject({ code: "not_found" });
});

test("a trace is followed past its pages, and results are too", async () => {
  const prompts = numbers(1001).map((prompt) => ({ prompt, candidates: recorded(1, [0]) }));
  const { id } = await searches.create({ ...BY_FIELDS, prompts });
  expect((await collected(searches.trace(id))).map(({ event }) => `${event}`)).toEqual(numbers(2002));
  expect(await collected(searches.trace(id, { prompt: 1000 }))).toMatchObject([{ prompt: 1000 }, { passed: true }]);
  expect((await collected(searches.results(id))).map(({ prompt }) => prompt)).toEqual(numbers(1001));
});

describe("run", () => {
  test("generates no more than is drawn, and pays once though every answer is lost once", async () => {
    const customer = await newCustomer(platform);
    const proxy = await meddlingProxy(platform);
    const lost = new Set<string>();
    proxy.meddle = async ({ line, body, forward, response }) => {
      const answer = await forward();
      if (!line.startsWith("POST") || lost.has(line + body)) return answer;
      lost.add(line + body);
      return void response.destroy();
    };
    const { asked, generate } = counter();
    const events: SearchEvent[] = [];
    const search = await new Rewardline({ url: proxy.url, key: customer.key }).searches.run(
      { ...ASKED, verifier: "text", reference: "1" },
      { generate, onEvent: (event) => events.push(event) },
    );
    expect(search).toMatchObject({ status: "found", best: { index: 1, passed: true }, drawn: 6, verified: 2 });
    expect(asked).toEqual([3, 3]);
    expect(events.map(({ event }) => `${event}`)).toEqual(numbers(8));
    expect((await customer.ok("/v1/searches")).searches).toHaveLength(1);
    // Two checks, at 2 micro-units each.
    expect((await customer.balance()).balance_micros).toBe(1_000_000 - 4);
  });

  test("keeps what generate gives over, and goes on verifying once it runs dry", async () => {
    const batches = [numbers(5), []];
    const search = await searches.run(ASKED, {
      generate: () => batches.shift() ?? never(),
      verify: (it) => it === "4",
    });
    expect(search).toMatchObject({ status: "found", best: { completion: "4" }, drawn: 5, verified: 5 });
  });

  test("posts candidates in as many requests as they need", async () => {
    const generate = (count: number) => numbers(count).map((digit) => digit.repeat(3_000_000));
    const search = await searches.run(
      { ...ASKED, policy: { type: "fixed", draws: 6 } },
      { generate, verify: () => true },
    );
    expect(search).toMatchObject({ status: "found", drawn: 6 });
  });

  test("takes a verify that throws, or gives no verdict, for a verifier's error", async () => {
    const answers = [() => Promise.reject(new Error("No GPU.")), () => undefined, () => "yes", () => NaN, () => false];
    const verify = (completion: Completion) => answers[Number(completion)]() as boolean;
    const search = await searches.run({ ...ASKED, candidates: numbers(5) }, { verify });
    expect(search).toMatchObject({ status: "exhausted", best: { index: 0, passed: null } });
    const verdicts = (await collected(searches.trace(search.id))).filter((event) => event.type === "verdict");
    expect(verdicts.filter(({ passed }) => passed !== null)).toMatchObject([{ index: 4, passed: false }]);
    expect(verdicts[0].error?.message).toContain("No GPU.");
  });

  test("verifies several at once, by their scores", async () => {
    let [started, release] = [0, () => {}];
    const together = new Promise<void>((resolve) => (release = resolve));
    async function verify(completion: Completion) {
      if (++started === 3) release();
      await together;
      return Number(completion);
    }
    const request = { ...ASKED, candidates: numbers(3), policy: "fixed" as const, parallel: 3, pass_threshold: 2 };
    expect((await searches.run(request, { verify })).best).toMatchObject({ index: 2, passed: true });
  });

  test.for([
    ["throws", () => Promise.reject(new Error("Out of memory.")), "Out of memory."],
    ["gives a string", () => "text", "a list of completions"],
  ] as const)("cancels the search, and hands it over, when generate %s", async ([, second, message]) => {
    const turns = [numbers, second];
    const generate = (count: number) => turns.shift()?.(count) as string[];
    const error = await failureOf(searches.run(ASKED, { generate, verify: () => false }));
    expect([error.code, error.message]).toEqual(["generate_failed", expect.stringContaining(message)]);
    expect(error.search).toMatchObject({ status: "cancelled", drawn: 3, best: { index: 1, passed: null } });
  });

  test("keeps a pass that was reached before an abort", async () => {
    const stop = new AbortController();
    function verify(completion: Completion) {
      if (completion === "0") return never();
      setImmediate(() => stop.abort("Enough."));
      return true;
    }
    const request = { ...ASKED, candidates: numbers(2), policy: "fixed" as const, parallel: 2 };
    const error = await failureOf(searches.run(request, { verify, signal: stop.signal }));
    expect(error).toMatchObject({ code: "cancelled", cause: "Enough.", search: { best: { index: 1, passed: true } } });
    expect(error.search?.ended_at).not.toBeNull();
  });

  test("cancels a search whose creation was still unanswered at the abort", async () => {
    const stop = new AbortController();
    const proxy = await meddlingProxy(platform);
    proxy.meddle = ({ forward }) => forward().finally(() => stop.abort());
    const running = new Rewardline({ url: proxy.url, key: KEY }).searches.run(ASKED, {
      generate: never,
      verify: never,
      signal: stop.signal,
    });
    expect((await failureOf(running)).search?.status).toBe("cancelled");
  });

  test("goes on with the search of its key", async () => {
    const request = { ...ASKED, verifier: "text", reference: "b" };
    const { id } = await searches.create({ ...request, background: true }, { idempotencyKey: "kept" });
    await searches.wait(id);
    await searches.addCandidates(id, { candidates: ["a", "b", "c"] });
    const search = await searches.run(request, { generate: () => [], idempotencyKey: "kept" });
    expect(search).toMatchObject({ id, best: { completion: "b", passed: true } });
  });

  test.for([
    [{ verifier: "text" }, {}, "generate"],
    [{ verifier: "text", candidates: ["a"] }, { generate: never }, "generate"],
    [{ verifier: { type: "caller" }, candidates: ["a"] }, {}, "verify"],
    [{ verifier: "text", candidates: ["a"] }, { verify: never }, "verify"],
  ])("refuses %j with the functions that it has", async ([fields, functions, param]) => {
    await expect(searches.run({ ...ASKED, ...fields }, functions)).rejects.toMatchObject({ param });
  });
});

test("whatever generate gives is posted once, in order, and never more than is asked for", async () => {
  const [lists, counts] = [
    fc.array(fc.array(fc.string(), { minLength: 1 })),
    fc.infiniteStream(fc.integer({ min: 1, max: 9 })),
  ];
  const property = fc.asyncProperty(lists, counts, async (generated, asked) => {
    const left = [...generated];
    const supply = new Supply(() => left.shift() ?? []);
    const posted = [];
    for (const count of asked) {
      const { candidates, last } = await supply.take(count, new AbortController().signal);
      expect(candidates.length).toBeLessThanOrEqual(count);
      posted.push(...candidates);
      if (last) break;
    }
    expect(posted).toEqual(generated.flat());
  });
  await fc.assert(property, { seed: 1 });
});

test("an evaluation is quoted, compared, read by its rows, and saved as a calibration", async () => {
  // The rank is the row's number, and rows from 60 on are right, but for every tenth.
  const isRight = (row: number) => row >= 60 !== (row % 10 === 0);
  const rows = numbers(120).map((prompt, rank) => ({
    ...{ prompt, label: isRight(rank) },
    completion: { text: "a", metadata: { rank: rank - 59.5, ok: Number(isRight(rank)) } },
  }));
  const { id: dataset } = await datasets.create({ name: "ranks" });
  await datasets.append(dataset, rows);
  const request = {
    dataset,
    scorer: BY_FIELDS.ranker,
    compare: [BY_FIELDS.verifier],
    task: { type: "labels" as const, threshold: 0.25 },
  };
  expect((await evaluations.estimate(request)).rows).toBe(120);
  const { id, metrics, comparisons } = await evaluations.wait((await evaluations.create(request)).id);
  expect(metrics).toMatchObject({ accuracy: { value: 0.9 } });
  expect(comparisons[0].difference?.accuracy.value).toBeCloseTo(0.1, 12);

  const rowsOf = async (options = {}) => (await collected(evaluations.rows(id, options))).map(({ row }) => row);
  expect(await rowsOf()).toHaveLength(120);
  expect(await rowsOf({ outcome: "false_accept", from: 61, limit: 3 })).toEqual([70, 80, 90]);
  expect(await collected(evaluations.results(id, { scorer: 1, limit: 1 }))).toMatchObject([
    { results: [{ score: 1 }] },
  ]);
  expect(await evaluations.saveCalibration(id, { name: "chance" })).toMatchObject({ name: "chance", version: 1 });
  expect([(await evaluations.list()).evaluations[0].id, (await client.batches.list()).batches]).toEqual([id, []]);
});
