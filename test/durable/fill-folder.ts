// Stores one of everything. A new kind of stored thing is added here, and is gone on from in go-on.ts.
import { expect } from "vitest";
import { isolated } from "../support/command.ts";
import { checks, newCustomer, withKey } from "../support/customers.ts";
import { withEvaluations } from "../support/evaluations.ts";
import { type FakeHub, startFakeHub } from "../support/fake-hub.ts";
import { asLines } from "../support/jobs.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { descendants, stillRunning } from "../support/processes.ts";
import { BY_FIELDS, recorded, withSearches } from "../support/searches.ts";
import { type Outside, ROWS, SECRETS } from "./outside.ts";

export const MODEL = "acme/tiny";
export const CSV = "prompt,completion\nQ,A\n";
const GRADER = { type: "remote", endpoint: "grader" };
const RECIPE = { type: "recipe", components: { right: "math", liked: "acme/helpful" }, tokenizer: MODEL };

export type Contents = Awaited<ReturnType<typeof fillFolder>>["contents"];

export function startOn(hub: FakeHub, data?: string) {
  return startPlatform({ data, args: ["--allow-private-endpoints"], env: isolated({ HF_ENDPOINT: hub.url }) });
}

/** Only the operator can cause a download, of the model or of its tokenizer. */
export function useModel(url: string) {
  return withKey(url, KEY).score({ ...RECIPE, formula: "liked + tokens" }, [{ prompt: "Hi", completions: ["Hello"] }]);
}

/** Gives the folder of a platform that was stopped in the middle of its jobs, and what its users could see of it. */
export async function fillFolder(modelFolder: string, outside: Outside) {
  const hub = await startFakeHub();
  hub.publish(MODEL, modelFolder);
  const platform = await startOn(hub);
  const { url } = platform;
  const operator = withEvaluations(url, KEY);
  await operator.ok("/v1/prices", { checks: 3_000_000 });
  await operator.ok("/v1/offers", { model: MODEL, name: "acme/helpful", input_tokens: 123_457 });
  await useModel(url);

  const settled = await settledAccount(url, outside);
  const busy = await busyAccount(url, outside);
  const pids = descendants(platform.pid);
  await platform.stop();
  await expect.poll(() => stillRunning(pids), { timeout: 60_000 }).toEqual([]);
  await hub.close();
  return { data: platform.data, contents: { settled, busy } };
}

async function connectedCustomer(url: string, { grader, writer, store }: Outside) {
  const customer = await newCustomer({ url }, 5_000_000, { max_concurrency: 77 });
  const limits = { retries: 0, max_concurrency: 64, timeout_ms: 600_000 };
  await customer.ok("/v1/endpoints", { name: "grader", url: grader.url, secret: SECRETS.grader, ...limits });
  await customer.ok("/v1/endpoints", { name: "writer", url: writer.url, secret: SECRETS.writer, ...limits });
  await customer.ok("/v1/buckets", store.bucket);
  return customer;
}

/** Nothing of this account's changes by itself, so every answer about it must stay as it is. */
async function settledAccount(url: string, outside: Outside) {
  const customer = await connectedCustomer(url, outside);
  const [operator, api] = [KEY, customer.key].map((key) => withEvaluations(url, key));
  const searches = withSearches(url, customer.key);
  await operator.ok(`/v1/accounts/${customer.id}/debits`, { amount_micros: 7, reference: "fee", note: "A fee" });
  const suspended = await newCustomer({ url }, 0);
  await operator.ok(`/v1/accounts/${suspended.id}`, { suspended: true });
  const capped = await customer.newKey({ scope: "score", cap_micros: 10, expires_at: "2999-01-01T00:00:00Z" });
  await capped.ok("/v1/score", checks(3));
  const revoked = await customer.newKey({ name: "Old" });
  await api.ok(`/v1/keys/${revoked.keyId}`, undefined, { method: "DELETE" });

  for (const formula of ["right", "right + liked + tokens"]) {
    await api.ok("/v1/scorers", { name: "mine", scorer: { ...RECIPE, formula } });
  }
  const request = { scorer: "mine", groups: [{ prompt: "2 + 2?", reference: "4", completions: ["4", "It is 5."] }] };
  const scores = (await api.ok("/v1/score", request)).groups[0].results.map(({ score }) => score);

  // One is kept in D1, one is long enough for R2, and one has a key in it and so is sealed.
  const repeatable = [
    { path: "/v1/score", body: checks(2) },
    { path: "/v1/score", body: checks(400) },
    { path: "/v1/keys", body: { scope: "read" } },
  ];
  const kept = [];
  for (const [index, { path, body }] of repeatable.entries()) {
    const headers = { "idempotency-key": `kept-${index}` };
    kept.push({ path, body, headers, answer: await api.ok(path, body, { headers }) });
  }

  const dataset = await api.dataset([...ROWS.slice(0, 8), "{broken"]);
  const appended = (await api.ok("/v1/datasets/empty", { name: "run" })).id;
  for (const row of ROWS.slice(0, 2)) await api.ok(`/v1/datasets/${appended}/rows`, { rows: [row] });
  const unmapped = (await api.upload(asLines([{ left: "Q", right: "A" }]))).id;
  const upload = (await api.ok("/v1/datasets/uploads", { name: "a.csv", bytes: CSV.length })).id;
  expect((await api.sendBytes(`/v1/datasets/${upload}/parts/0`, CSV)).status).toBe(200);

  const batch = (await api.completed({ dataset, scorer: "mine", advantage: "gdpo", webhook: "writer" })).id;
  await api.until(`/v1/batches/${batch}`, ({ webhook }) => webhook.status === "delivered");
  const task = { type: "best_of_n", checker: "math" };
  const evaluation = (await api.evaluated({ dataset, scorer: GRADER, compare: ["math"], task })).id;
  const found = (await searches.search({ ...BY_FIELDS, candidates: recorded(5, [2]) })).id;
  const asking = (await searches.search({ ...BY_FIELDS, candidates: recorded(3), verifier: { type: "caller" } })).id;
  const cancelled = (await searches.search({ ...BY_FIELDS, budget: { max_cost: 100 } })).id;
  await api.post(`/v1/searches/${cancelled}/cancel`);

  const today = new Date().toISOString().slice(0, 10);
  const paths = [
    ...["account", "balance", "keys", "ledger?limit=1000", `usage?from=${today}&to=${today}`, "prices"],
    ...["scorers", "scorers/mine@1", "scorers/mine@2", "endpoints", "buckets"],
    ...["datasets", "batches", "evaluations", "searches"],
    ...[dataset, appended, unmapped, upload].map((id) => `datasets/${id}`),
    ...[dataset, appended].map((id) => `datasets/${id}/rows`),
    ...["", "/results"].map((part) => `batches/${batch}${part}`),
    ...["", "/results", "/rows"].map((part) => `evaluations/${evaluation}${part}`),
    ...[found, asking, cancelled].flatMap((id) => ["", "/trace", "/results"].map((part) => `searches/${id}${part}`)),
  ];
  const asked = [
    ...paths.map((path) => ({ key: customer.key, path })),
    ...["models", "prices", `accounts/${suspended.id}`].map((path) => ({ key: KEY, path })),
  ];
  const answers = [];
  for (const { key, path } of asked) answers.push({ key, path, lines: await linesOf(url, key, path) });
  const keys = { full: customer.key, capped: capped.key, revoked: revoked.key, suspended: suspended.key };
  return { id: customer.id, keys, answers, kept, request, scores, appended, unmapped, upload, asking };
}

export async function linesOf(url: string, key: string, path: string) {
  const lines = await withEvaluations(url, key).lines(`/v1/${path}`);
  // Which models are in memory is not stored.
  for (const model of lines[0]?.models ?? []) delete model.loaded;
  return lines;
}

/** Each job that is left unfinished has a twin that ran undisturbed, and that it must come to equal. */
async function busyAccount(url: string, outside: Outside) {
  const { id, key } = await connectedCustomer(url, outside);
  const api = withEvaluations(url, key);
  const dataset = await api.dataset(ROWS);
  const batch = { dataset, scorer: GRADER, advantage: "grpo" };
  const evaluation = { dataset, scorer: GRADER, task: { type: "best_of_n", checker: GRADER } };
  const search = {
    ...{ prompt: "Go.", generator: { endpoint: "writer", seed: 0 }, verifier: GRADER, policy: "adap" },
    ...{ costs: { draw: 1, verify: 3 }, budget: { max_cost: 300 }, ranker: GRADER },
  };
  const twins = {
    batch: (await api.completed(batch)).id,
    evaluation: (await api.evaluated(evaluation)).id,
    search: (await withSearches(url, key).search(search)).id,
  };
  const paused = (await api.ok("/v1/batches", { ...batch, max_cost_micros: 500 })).id;
  expect((await api.stopped(paused)).status).toBe("paused");

  outside.stall();
  async function begun(kind: string, request: object, hasBegun: (job) => boolean): Promise<string> {
    const job = await api.ok(`/v1/${kind}`, request);
    expect((await api.until(`/v1/${kind}/${job.id}`, hasBegun)).status).toBe("running");
    return job.id;
  }
  const running = {
    search: await begun("searches", search, ({ verified }) => verified > 0),
    batch: await begun("batches", { ...batch, output: "s3://fake/out.jsonl" }, ({ progress }) => progress.scored > 0),
    evaluation: await begun("evaluations", evaluation, ({ progress }) => progress.scored > 0),
    import: (await api.ok("/v1/datasets/imports", { url: "s3://fake/rows.jsonl" })).id as string,
  };
  return { id, key, twins, paused, running };
}
