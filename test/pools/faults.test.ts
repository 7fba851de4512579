import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { checkpoint } from "../support/checkpoints.ts";
import { newCustomer, withKey } from "../support/customers.ts";
import { startFakeEndpoints } from "../support/fake-endpoint.ts";
import { sums } from "../support/jobs.ts";
import { KEY, startPlatform, type TestPlatform } from "../support/platform.ts";
import { withSearches } from "../support/searches.ts";
import { startEdge, startWorker } from "../support/workers.ts";

const CREDIT = 100_000_000;
const RECIPE = { type: "recipe", components: { right: "math", good: "acme/chat" }, formula: "10 * right + good" };
const ROWS = sums(192, 2);
const REQUESTS = [0, 1, 2, 3].map((lane) => ({
  scorer: lane % 2 ? RECIPE : "acme/chat",
  count_cached: "within_group",
  groups: Array.from({ length: 12 }, (_, index) => ({
    prompt: `Double ${index}, for the ${lane}th time.`,
    reference: `${2 * index}`,
    completions: [`\\boxed{${2 * index}}`, `\\boxed{${index + lane}}`],
  })),
}));

const fake = await startFakeEndpoints();
const generator = fake.serve(({ json, asked }) => `\\boxed{${(json.seed * 5 + asked.length) % 13}}`);
const SEARCH = {
  ...{ ranker: "acme/chat", verifier: "math", generator: { endpoint: generator.name, seed: 0 } },
  prompts: Array.from({ length: 8 }, (_, index) => ({ prompt: "?".repeat(index + 1), reference: `${index}` })),
  ...{ costs: { draw: 1, verify: 3 }, budget: { max_cost: 200 } },
};

async function open(platform: TestPlatform) {
  const offer = { model: checkpoint("llama"), name: "acme/chat", input_tokens: 123_457 };
  await withKey(platform.url, KEY).ok("/v1/offers", offer);
  const api = withSearches(platform.url, (await newCustomer(platform, CREDIT)).key);
  await api.ok("/v1/endpoints", { name: generator.name, url: generator.url });
  return api;
}

/** Scores without pause and with no retry until a batch, a search and `disturb` have all ended. */
async function mixedLoad(api: Awaited<ReturnType<typeof open>>, disturb = async () => {}) {
  const before = (await api.balance()).balance_micros;
  const scoreAll = () => Promise.all(REQUESTS.map((request) => api.ok("/v1/score", request)));
  const answers = [await scoreAll()];
  const dataset = await api.dataset(ROWS);
  const jobs = await Promise.all([api.ok("/v1/batches", { dataset, scorer: RECIPE }), api.start(SEARCH)]);
  answers.push(await scoreAll());
  let isOver = false;
  const ending = Promise.all([api.stopped(jobs[0].id), api.settled(jobs[1].id), disturb()]).finally(
    () => (isOver = true),
  );
  while (!isOver) answers.push(await scoreAll());
  const [batch, search] = await ending;
  expect([batch.status, batch.error, search.error]).toEqual(["completed", null, null]);

  const charges = await Promise.all(jobs.map(({ id }) => api.chargesOf(id)));
  const costs = [
    ...answers.flat().map(({ usage }) => usage.cost_micros),
    ...charges.flat().map(({ amount_micros }) => -amount_micros),
  ];
  expect(await api.balance()).toEqual({
    balance_micros: costs.reduce((left, cost) => left - cost, before),
    held_micros: 0,
  });
  const scored = answers.map((round) => round.map(({ groups, usage, scorer }) => [groups, usage, scorer.fingerprint]));
  for (const round of scored) expect(round).toEqual(scored[0]);
  return {
    scored: scored[0],
    lines: await api.results(batch.id),
    found: [search.status, search.cost, await api.outcomes(search.id)],
    charges: charges.map((own, job) =>
      own.map(({ reference, amount_micros }) => `${reference.slice(jobs[job].id.length)} ${amount_micros}`).sort(),
    ),
  };
}

test("three workers, killed, frozen and restarted, give the scores, rows and charges of one that is left alone", {
  timeout: 900_000,
}, async () => {
  const alone = await startPlatform({ args: ["--allow-private-endpoints"] });
  const expected = await mixedLoad(await open(alone));
  await alone.stop();
  expect(expected.lines.map(({ results }) => results[0].components.right)).toEqual(
    ROWS.map((_, row) => (row % 3 ? 1 : 0)),
  );

  const workers = await Promise.all([startWorker(), startWorker(), startWorker()]);
  const edge = await startEdge(workers.map(({ url }) => url));
  const api = await open(edge);
  async function restart(index: number) {
    await workers[index].ended;
    workers[index] = await startWorker({ at: workers[index].url });
  }
  const losses = ({ url }) => edge.output.stderr.match(new RegExp(`"call_lost".*"${url}"`, "g"))?.length ?? 0;

  const killed = await mixedLoad(api, async () => {
    for (const index of [0, 1]) {
      // It is stopped first, so that it dies with calls in hand.
      workers[index].signal("SIGSTOP");
      await sleep(1000);
      workers[index].signal("SIGKILL");
      await restart(index);
    }
  });
  expect(killed).toEqual(expected);
  expect(losses(workers[0])).toBeGreaterThan(0);

  const frozen = await mixedLoad(api, async () => {
    workers[2].signal("SIGSTOP");
    try {
      // A probe can find it down long before the calls that it has are given up.
      for (const event of ["worker_down", "call_lost"]) {
        await edge.printed(new RegExp(`"${event}".*"${workers[2].url}"`), "stderr");
      }
    } finally {
      // It wakes with calls that have been given to others.
      workers[2].signal("SIGCONT");
    }
    expect((await workers[0].stop()).status).toBe(0);
    await restart(0);
  });
  expect(frozen).toEqual(expected);
  expect(losses(workers[2])).toBeGreaterThan(0);
});
