import { expect, test, vi } from "vitest";
import { RecentValues } from "../../gpu-workers/recent-values.ts";
import { account, dataFolderWith } from "../support/database.ts";
import { startFakeEndpoints } from "../support/fake-endpoint.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { slowCheckpoint, tildes } from "../support/slow-checkpoint.ts";

const [HEAVY, LIGHT] = ["heavy-account", "light-account"];
const fake = await startFakeEndpoints();
const data = await dataFolderWith(...account(HEAVY), ...account(LIGHT));
const platform = await startPlatform({
  data,
  args: ["--threads", "1", "--max-queue", "60", "--allow-private-endpoints"],
});
await platform.call("/v1/offers", { model: slowCheckpoint(), name: "org/slow" });

/** Sends more requests than the queue takes, and returns when one is refused, which shows that it is full. */
async function fillQueue(bodyOf: (index: number) => unknown, requests: number) {
  const caller = new AbortController();
  const statuses: number[] = [];
  for (let index = 0; index < requests; index++) {
    platform.call("/v1/score", bodyOf(index), { key: HEAVY, signal: caller.signal }).then(
      ({ status }) => statuses.push(status),
      () => {},
    );
  }
  await vi.waitFor(() => expect(statuses).toContain(503), { timeout: 60_000 });
  return { done: () => statuses.filter((status) => status === 200).length, leave: () => caller.abort() };
}

test("a request overtakes another account's full queue of older and shorter ones", async () => {
  const body = (prompt: string, lengths: number[]) => ({
    scorer: "org/slow",
    groups: lengths.map((length, index) => ({ prompt: `${index} ${prompt}`, completions: [tildes(length)] })),
  });
  const heavy = await fillQueue((index) => body(`${index}`, [500, 500]), 40);
  const light = await platform.call("/v1/score", body("light", [600, 600]), { key: LIGHT });
  expect(light.body.groups).toMatchObject([{ results: [{ error: null }] }, { results: [{ error: null }] }]);
  expect(heavy.done()).toBeLessThan(15);
  heavy.leave();
  const whole = { scorer: "text", groups: [{ prompt: "", reference: "a", completions: Array(60).fill("a") }] };
  await vi.waitFor(async () => expect((await platform.call("/v1/score", whole, { key: HEAVY })).status).toBe(200), {
    timeout: 60_000,
  });
});

test("a check ends before any of another account's endless ones", async () => {
  const endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT max(x) FROM n";
  const body = (completions: string[]) => ({
    scorer: { type: "sql", timeout_ms: 60_000 },
    groups: [{ prompt: "", completions, reference: { query: "SELECT 1", schema: "CREATE TABLE t(a)" } }],
  });
  const heavy = await fillQueue(() => body([endless]), 61);
  const light = await platform.call("/v1/score", body(Array(5).fill("SELECT 1")), { key: LIGHT });
  expect(light.body.groups[0].results).toMatchObject(Array(5).fill({ score: 1 }));
  expect(heavy.done()).toBe(0);
  heavy.leave();
});

test("an account does not get another's connection to an endpoint", async () => {
  const ports: unknown[] = [];
  const { name, url } = fake.serve((_, { socket }) => {
    ports.push(socket?.remotePort);
    return { score: 1 };
  });
  const body = { scorer: { type: "remote", endpoint: name }, groups: [{ prompt: "", completions: ["a"] }] };
  for (const key of [LIGHT, KEY]) await platform.call("/v1/endpoints", { name, url }, { key });
  for (const key of [LIGHT, KEY]) expect((await platform.call("/v1/score", body, { key })).status).toBe(200);
  expect(new Set(ports).size).toBe(2);
});

test("what is kept from one account's text is made again for another", () => {
  const values = new RecentValues<string>({ count: 10, size: 100 });
  const askers = [
    ["x", "yz"],
    ["y", "yz"],
    ["xy", "z"],
    ["x", "yz"],
  ];
  expect(askers.map(([name, text], index) => values.get(name, text, () => `${index}`))).toEqual(["0", "1", "2", "0"]);
});
