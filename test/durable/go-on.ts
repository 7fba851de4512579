import { Webhook } from "standardwebhooks";
import { expect } from "vitest";
import { checkpoint } from "../support/checkpoints.ts";
import { jsonLines } from "../support/command.ts";
import { checks, withKey } from "../support/customers.ts";
import { withEvaluations } from "../support/evaluations.ts";
import { startFakeHub } from "../support/fake-hub.ts";
import { STORE_TOKEN } from "../support/fake-store.ts";
import { KEY } from "../support/platform.ts";
import { withSearches } from "../support/searches.ts";
import { type Contents, linesOf, MODEL, startOn, useModel } from "./fill-folder.ts";
import { type Outside, ROWS, SECRETS } from "./outside.ts";

/** Starts on a folder that `fillFolder` wrote, finds all of it there, and finishes what it left unfinished. */
export async function goOnFrom(data: string, modelFolder: string, { settled, busy }: Contents, outside: Outside) {
  const hub = await startFakeHub();
  hub.publish(MODEL, modelFolder);
  // The branch has moved on since, and the recorded revision must be the one that is fetched.
  hub.publish(MODEL, checkpoint("bert"));
  outside.resume();
  outside.store.objects.delete("out.jsonl");
  for (const { received } of [outside.store, outside.grader, outside.writer]) received.length = 0;
  const platform = await startOn(hub, data);
  try {
    await findAsItWas(platform.url, settled);
    await useModel(platform.url);
    await useFurther(platform.url, settled);
    await finishJobs(platform.url, busy, outside);
    for (const { id } of [settled, busy]) {
      expect((await platform.call(`/v1/accounts/${id}/ledger/verification`)).body.problems).toEqual([]);
    }
  } finally {
    await platform.stop();
    await hub.close();
  }
  expectSecretsOpened(outside);
}

async function findAsItWas(url: string, { answers, kept, keys }: Contents["settled"]) {
  // These go first, so that the balance and the ledger show them to be free.
  for (const { path, body, headers, answer } of kept) {
    expect(await withKey(url, keys.full).ok(path, body, { headers })).toEqual(answer);
  }
  // A later version may add fields.
  for (const { key, path, lines } of answers) expect(await linesOf(url, key, path), path).toMatchObject(lines);
  const refusal = async (key: string) => (await withKey(url, key).call("/v1/score", checks(1))).body.error.code;
  expect(await Promise.all([keys.capped, keys.revoked, keys.suspended].map(refusal))).toEqual([
    "spending_cap_reached",
    "unauthorized",
    "account_suspended",
  ]);
}

async function useFurther(url: string, { keys, request, scores, ...ids }: Contents["settled"]) {
  const api = withSearches(url, keys.full);
  const { balance_micros } = await api.balance();
  const { groups, usage } = await api.ok("/v1/score", request);
  expect(groups[0].results.map(({ score }) => score)).toEqual(scores.map((score) => expect.closeTo(score, 3)));
  expect((await api.balance()).balance_micros).toBe(balance_micros - usage.cost_micros);
  expect((await api.ok("/v1/scorers", { name: "mine", scorer: "math" })).version).toBe(3);

  await api.ok(`/v1/datasets/${ids.appended}/rows`, { rows: [ROWS[2]] });
  const rows = await api.lines(`/v1/datasets/${ids.appended}/rows?columns=true`);
  expect(rows.map(({ columns }) => columns)).toEqual(ROWS.slice(0, 3));
  await api.post(`/v1/datasets/${ids.upload}/complete`);
  await api.ok(`/v1/datasets/${ids.unmapped}/mapping`, { columns: { prompt: "left", completion: "right" } });
  for (const id of [ids.upload, ids.unmapped]) expect(await api.read(id)).toMatchObject({ status: "ready", rows: 1 });
  await api.ok(`/v1/searches/${ids.asking}/verdicts`, { verdicts: [{ index: 0, passed: true }] });
  expect(await api.settled(ids.asking)).toMatchObject({ status: "found", best: { index: 0 } });
}

async function finishJobs(url: string, { key, twins, paused, running }: Contents["busy"], { store }: Outside) {
  const [api, searches] = [withEvaluations(url, key), withSearches(url, key)];
  const billOf = async (id: string) =>
    (await api.chargesOf(id)).map(({ reference, amount_micros }) => reference.slice(id.length) + amount_micros).sort();

  await api.ok(`/v1/batches/${paused}/resume`, { max_cost_micros: 1_000_000 });
  const lines = await api.results(twins.batch);
  for (const id of [running.batch, paused]) {
    expect(await api.stopped(id)).toMatchObject({ status: "completed", error: null });
    expect([await api.results(id), await billOf(id)]).toEqual([lines, await billOf(twins.batch)]);
  }
  expect(jsonLines(`${store.objects.get("out.jsonl")}`)).toEqual(lines);

  const { metrics } = await api.settled(twins.evaluation);
  expect(await api.settled(running.evaluation)).toMatchObject({ status: "completed", metrics });
  const { best, drawn, verified } = await searches.settled(twins.search);
  expect(await searches.settled(running.search)).toMatchObject({ status: "found", best, drawn, verified });
  for (const kind of ["evaluation", "search"]) expect(await billOf(running[kind])).toEqual(await billOf(twins[kind]));
  expect(await api.read(running.import)).toMatchObject({ status: "ready", rows: ROWS.length });
  expect((await withKey(url, KEY).ok("/v1/accounts")).accounts).toHaveLength(3);
}

function expectSecretsOpened({ grader, writer, store }: Outside) {
  const [{ body, headers, json }] = grader.received;
  expect(new Webhook(SECRETS.grader, { format: "raw" }).verify(body, headers as Record<string, string>)).toEqual(json);
  expect(writer.received[0].headers.authorization).toBe(`Bearer ${SECRETS.writer}`);
  expect(store.received[0].headers["x-amz-security-token"]).toBe(STORE_TOKEN);
}
