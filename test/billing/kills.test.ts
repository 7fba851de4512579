import { expect, test } from "vitest";
import { checks, newCustomer, withKey } from "../support/customers.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { descendants, stillRunning } from "../support/processes.ts";
import { seededRandom } from "../support/random.ts";

const KILLS = 20;
const SENDERS = 24;
const CREDIT = 10_000_000;

interface Job {
  count: number;
  /** Without one, a request is not sent again. */
  idempotencyKey: string | undefined;
}

test("killed 20 times under load, the platform has charged every answered request once", {
  timeout: 600_000,
}, async () => {
  const random = seededRandom(6);
  let platform = await startPlatform();
  const { id, key } = await newCustomer(platform, CREDIT);
  const answered = new Map<string, number>();
  const interrupted: Job[] = [];
  const seen = { jobs: 0, unanswered: 0, resent: 0, replayed: 0 };

  /** Whether it was answered. */
  async function send(job: Job) {
    const headers = job.idempotencyKey ? { "idempotency-key": job.idempotencyKey } : undefined;
    const answer = await withKey(platform.url, key)
      .call("/v1/score", checks(job.count), { headers })
      .catch(() => undefined);
    if (answer?.status !== 200) {
      // The worker can die a moment before the edge.
      expect([undefined, 503]).toContain(answer?.status);
      if (job.idempotencyKey) interrupted.push(job);
      else seen.unanswered++;
      return false;
    }
    if (answer.headers.has("idempotent-replayed")) seen.replayed++;
    expect([answered.has(answer.body.id), answer.body.usage.cost_micros]).toEqual([false, 2 * job.count]);
    answered.set(answer.body.id, 2 * job.count);
    return true;
  }

  for (let kills = 0; kills < KILLS; kills++) {
    const again = interrupted.splice(0);
    seen.resent += again.length;
    // A request's checks say whether it had a key: an even number if so. One in ten has an answer large enough for R2.
    const nextJob = (): Job => {
      const count = 1 + Math.floor(random() * 6) + (random() < 0.1 ? 300 : 0);
      return { count, idempotencyKey: count % 2 === 0 ? `job ${seen.jobs++}` : undefined };
    };
    const killAt = answered.size + again.length + 20 + Math.floor(random() * 40);
    let pids = [platform.pid, ...descendants(platform.pid)];
    let isKilled = false;
    async function sender() {
      while (!isKilled && (await send(again.pop() ?? nextJob()))) {
        if (answered.size < killAt || isKilled) continue;
        isKilled = true;
        setTimeout(() => {
          for (const pid of pids) process.kill(pid, "SIGKILL");
        }, random() * 8);
      }
    }
    await Promise.all(Array.from({ length: SENDERS }, sender));
    interrupted.push(...again);
    expect(isKilled).toBe(true);
    await platform.ended;
    await expect.poll(() => (pids = stillRunning(pids).map(({ pid }) => pid)), { timeout: 60_000 }).toEqual([]);
    platform = await startPlatform({ data: platform.data });
    expect((await withKey(platform.url, key).balance()).held_micros).toBe(0);
  }
  for (const job of interrupted.splice(0)) expect(await send(job)).toBe(true);

  const customer = withKey(platform.url, key);
  const charges = [];
  for (let before = Number.MAX_SAFE_INTEGER; before; ) {
    const { entries, next } = await customer.ok(`/v1/ledger?limit=1000&before=${before}`);
    charges.push(...entries.filter(({ kind }) => kind === "charge"));
    before = next;
  }
  const ofAnswered = charges.filter(({ request_id }) => answered.has(request_id));
  expect(ofAnswered).toHaveLength(answered.size);
  expect(new Map(ofAnswered.map((entry) => [entry.request_id, -entry.amount_micros]))).toEqual(answered);
  expect(ofAnswered.filter(({ checks }) => checks % 2 === 0)).toHaveLength(seen.jobs);
  // Only a request with no key can be charged and lose its answer.
  const lost = charges.filter(({ request_id }) => !answered.has(request_id));
  expect(lost.filter(({ checks }) => checks % 2 === 0)).toEqual([]);
  expect(lost.length).toBeLessThanOrEqual(seen.unanswered);
  expect(seen.resent).toBeGreaterThan(KILLS);

  const spent = charges.reduce((sum, { amount_micros }) => sum - amount_micros, 0);
  expect(await customer.balance()).toEqual({ balance_micros: CREDIT - spent, held_micros: 0 });
  expect((await withKey(platform.url, KEY).ok(`/v1/accounts/${id}/ledger/verification`)).problems).toEqual([]);
  console.log({ ...seen, answered: answered.size, chargedWithoutAnswer: lost.length });
});
