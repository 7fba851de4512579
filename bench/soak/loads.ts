import assert from "node:assert";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Rewardline, type ScoreRequest } from "../../cli/client/index.ts";
import { storedDataset } from "../batches/run.ts";
import type { serve } from "../server.ts";

/** One round of a kind of work. It throws if an answer is wrong. Its texts differ each round, so that caches turn over. */
type Load = (round: number) => Promise<unknown>;

const MODEL = "soak/model";
const ROWS = 100;

function sumOf(round: number): { prompt: string; reference: string; completions: string[] } {
  const completions = [1, 2].map((added) => `Add them.\n\nThat gives \\boxed{${round + added}}.`);
  return { prompt: `What is ${round} + 1?`, reference: `${round + 1}`, completions };
}

/** A remote verifier on loopback that gives everything 1. It does not keep this process alive. */
async function startVerifier(): Promise<string> {
  const server = createServer((request, response) => request.resume().on("end", () => response.end('{"score": 1}')));
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export async function prepareLoads(
  { client: operator, url }: Awaited<ReturnType<typeof serve>>,
  model: string,
): Promise<{ loads: Record<string, Load>; problemsOfLedger(): Promise<string[]> }> {
  await operator.prices.offerModel({ model, name: MODEL });
  const { id: account, key } = await operator.accounts.create({ name: "Soak" });
  await operator.accounts.credit(account, { amount_micros: 1e12 });
  const client = new Rewardline({ url, key, retries: 0 });
  await client.addEndpoint({ name: "remote", url: await startVerifier(), secret: "made-up" });

  async function expectScores(scorer: ScoreRequest["scorer"], group: ScoreRequest["groups"][0], scores: number[]) {
    const { groups } = await client.score({ scorer, groups: [group] });
    assert.deepEqual(
      groups[0]?.results.map(({ score, error }) => error ?? score),
      scores,
    );
  }
  const post = (path: string, body: string): Promise<Response> =>
    fetch(url + path, { method: "POST", headers: { authorization: `Bearer ${key}` }, body });
  const gated = { components: { right: "math", liked: MODEL }, formula: "right + (abs(liked) < 0)" };

  const loads: Record<string, Load> = {
    "model and math": (round) => expectScores({ type: "recipe", ...gated }, sumOf(round), [1, 0]),
    async "programs and SQL"(round) {
      const programs = [round, -1].map((value) => `function f() { return ${value}; }`);
      const tests = { tests: `assert.equal(f(), ${round});` };
      await expectScores(
        { type: "code", language: "javascript" },
        { prompt: "", reference: tests, completions: programs },
        [1, 0],
      );
      const reference = { schema: `CREATE TABLE t (a); INSERT INTO t VALUES (${round});`, query: "SELECT a FROM t" };
      await expectScores("sql", { prompt: "", reference, completions: [`SELECT ${round}`, "SELECT -1"] }, [1, 0]);
    },
    endpoint: (round) => expectScores({ type: "remote", endpoint: "remote" }, sumOf(round), [1, 1]),
    async "trainer calls and refusals"(round) {
      const body = JSON.stringify({ prompt: "", response: `${round}`, label: `${round}` });
      assert.equal(await (await post("/slime/reward?scorer=text", body)).json(), 1);
      assert.match(await (await post("/v1/score", body.slice(1))).text(), /invalid_json/);
    },
    async "callers who leave"(round) {
      const signal = AbortSignal.timeout(20 + (round % 10) * 50);
      const groups = Array.from({ length: 200 }, (_, index) => sumOf(200 * round + index));
      await client.score({ scorer: MODEL, groups }, { signal }).catch((error) => assert(signal.aborted, error));
    },
    async "batches and evaluations"(round) {
      const rows = Array.from({ length: ROWS }, (_, index) => sumOf(ROWS * round + index));
      const lines = rows.map(({ completions: [chosen, rejected], ...row }) =>
        JSON.stringify({ ...row, chosen, rejected }),
      );
      const dataset = await storedDataset(client, Buffer.from(lines.join("\n")));
      const batch = await client.batches.wait((await client.batches.create({ dataset, scorer: "math" })).id);
      let passed = 0;
      for await (const { results } of client.batches.results(batch.id)) passed += Number(results[0]?.passed);
      assert.equal(passed, ROWS);
      const { id } = await client.evaluations.create({ dataset, scorer: MODEL, task: "preference" });
      assert.equal((await client.evaluations.wait(id)).progress.scored, 2 * ROWS);
      await Promise.all([client.batches.delete(batch.id), client.evaluations.delete(id)]);
      await client.datasets.delete(dataset);
    },
    async searches(round) {
      const { completions: candidates, ...task } = sumOf(round);
      const { id, best } = await client.searches.run({ ...task, candidates, ranker: MODEL, verifier: "math" });
      assert.equal(best?.index, 0);
      await client.searches.delete(id);
    },
  };
  // Every process has started before the first sample.
  for (const load of Object.values(loads)) await load(1e6);
  return { loads, problemsOfLedger: async () => (await operator.billing.verifyLedger(account)).problems };
}
