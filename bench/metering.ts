import assert from "node:assert";
import { randomUUID } from "node:crypto";
import { type Dispatcher, Pool } from "undici";
import { Rewardline } from "../cli/client/index.ts";
import { formatCount } from "../shared/limits.ts";
import { CUSTOMER_KEY, folderWithCharges } from "./long-ledger.ts";
import { serve } from "./server.ts";
import { median, type Table } from "./table.ts";
import { groupMaker, type TextGroup, WORKLOADS } from "./workloads.ts";

const LEDGERS = [0, 1_000_000];
const CONNECTIONS = 64;
const LOAD_MS = 3000;
const REPEATS = 9;
const MODEL = "bench/model";

const TEXT = JSON.stringify({ scorer: "text", groups: [{ prompt: "Q", completions: ["Paris"], reference: "Paris" }] });
const post = (path: string, body: string, key: string, more = {}): Dispatcher.RequestOptions => ({
  method: "POST",
  path,
  body,
  headers: { authorization: `Bearer ${key}`, ...more },
});
const LOADS: Record<string, { status: number; request(): Dispatcher.RequestOptions }> = {
  "`GET /`, which does no I/O": { status: 302, request: () => ({ method: "GET", path: "/" }) },
  "metered `text`": { status: 200, request: () => post("/v1/score", TEXT, CUSTOMER_KEY) },
  "the same, with an `Idempotency-Key`": {
    status: 200,
    request: () => post("/v1/score", TEXT, CUSTOMER_KEY, { "idempotency-key": randomUUID() }),
  },
};

async function requestsPerSecond(
  url: string,
  { status, request }: (typeof LOADS)[string],
  ms: number,
): Promise<number> {
  const pool = new Pool(url, { connections: CONNECTIONS });
  const startedAt = performance.now();
  let answers = 0;
  async function sender(): Promise<void> {
    for (; performance.now() - startedAt < ms; answers++) {
      const { statusCode, body } = await pool.request(request());
      assert.equal(statusCode, status, await body.text());
    }
  }
  await Promise.all(Array.from({ length: CONNECTIONS }, sender));
  const rate = (1000 * answers) / (performance.now() - startedAt);
  await pool.close();
  return rate;
}

/**
 * Metering cannot be turned off, and would be lost in a model's noise. So a group is sent again once the cache has
 * all of it. That request is metered alike and runs no inference, and its whole time is counted as metering's.
 */
async function groupMs(url: string, group: TextGroup): Promise<[computed: number, cached: number]> {
  const client = new Rewardline({ url, key: CUSTOMER_KEY, retries: 0 });
  const times: number[] = [];
  for (let repeat = 0; repeat <= REPEATS; repeat++) {
    const startedAt = performance.now();
    const { usage } = await client.score({ scorer: MODEL, groups: [group] });
    times.push(performance.now() - startedAt);
    assert(usage.cost_micros > 0 && (usage.cached_tokens === usage.input_tokens) === repeat > 0);
  }
  return [times[0] ?? Number.NaN, median(times.slice(1))];
}

/** A platform with a new ledger and one with a long ledger take turns. */
export async function measureMetering(checkpoint: string, threads: number, runs: number): Promise<Table[]> {
  const makeGroup = groupMaker(checkpoint);
  const servers: Awaited<ReturnType<typeof serve>>[] = [];
  const figures = new Map<string, number[]>();
  const record = (name: string, value: number): unknown => figures.set(name, [...(figures.get(name) ?? []), value]);
  try {
    for (const rows of LEDGERS) servers.push(await serve(["--threads", `${threads}`], await folderWithCharges(rows)));
    // The runtimes' compilers take thousands of requests to warm up, so the first run is longer, and is left out.
    for (let run = 0; run <= runs; run++) {
      for (const [name, load] of Object.entries(LOADS)) {
        for (const [ledger, { url }] of servers.entries())
          record(`${name} ${ledger}`, await requestsPerSecond(url, load, run === 0 ? 4 * LOAD_MS : LOAD_MS));
      }
    }
    for (const { client } of servers) await client.prices.offerModel({ model: checkpoint, name: MODEL });
    for (let run = 0; run <= runs; run++) {
      for (const [ledger, { url }] of servers.entries()) {
        const [computed, cached] = await groupMs(url, makeGroup(WORKLOADS.A));
        record(`computed ${ledger}`, computed);
        record(`cached ${ledger}`, cached);
      }
    }
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
  }

  const runsOf = (name: string, ledger: number): number[] => figures.get(`${name} ${ledger}`)?.slice(1) ?? [];
  const figure = (name: string, ledger: number): number => median(runsOf(name, ledger));
  const [idle = ""] = Object.keys(LOADS);
  const rates = Object.keys(LOADS).flatMap((name) =>
    LEDGERS.map((rows, ledger) => [
      name,
      formatCount(rows),
      figure(name, ledger).toFixed(0),
      `${Math.min(...runsOf(name, ledger)).toFixed(0)} to ${Math.max(...runsOf(name, ledger)).toFixed(0)}`,
      (figure(name, ledger) / figure(idle, ledger)).toFixed(3),
      (figure(name, ledger) / figure(name, 0)).toFixed(2),
    ]),
  );
  const groups = LEDGERS.map((rows, ledger) => [
    formatCount(rows),
    figure("computed", ledger).toFixed(0),
    figure("cached", ledger).toFixed(1),
    `${((100 * figure("cached", ledger)) / figure("computed", ledger)).toFixed(2)}%`,
  ]);
  return [
    [["Request", "Ledger rows", "Requests/s", "Range", "Of no I/O", "Of a new ledger"], ...rates],
    [["Ledger rows", "A group, ms", "The same with no inference, ms", "Metering, at most"], ...groups],
  ];
}
