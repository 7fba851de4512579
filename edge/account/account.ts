import { DurableObject } from "cloudflare:workers";
import { RequestError } from "../../shared/errors.ts";
import { type Account as AccountRow, DEFAULT_LIMITS } from "../../shared/schemas/accounts.ts";
import type { LedgerEntry } from "../../shared/schemas/ledger.ts";
import { authorize } from "../auth/authorize.ts";
import type { Grant } from "../auth/key-records.ts";
import { HOUR_MS } from "../durations.ts";
import { type Env, OPERATOR } from "../env.ts";
import { discardBody } from "../http/discard-body.ts";
import { errorResponse } from "../http/error-response.ts";
import { Alarm } from "../jobs/alarm.ts";
import type { Reach } from "../jobs/blob-passes.ts";
import { type Order, transfer } from "../ledger/transfers.ts";
import type { AccountRoute } from "../routes/route.ts";
import { ROUTES } from "../routes/table.ts";
import { Admission } from "./admission.ts";
import { answerRoute } from "./answer-route.ts";
import { type AccountParts, accountParts } from "./context.ts";
import { CALLER_HEADER, type Forwarded } from "./forward.ts";

/** Routes that do not score are limited apart, so that a busy trainer cannot stop its owner from revoking its key. */
const OTHER_LIMITS = {
  reads: { ...DEFAULT_LIMITS, requests_per_minute: 6000, max_concurrency: 256 },
  writes: { ...DEFAULT_LIMITS, requests_per_minute: 600, max_concurrency: 256 },
};

/** Where an account's requests meet, so that they can share its credit, its limits, and calls to workers and to D1. */
export class Account extends DurableObject<Env> {
  readonly #running = new Map<string, AbortController>();
  readonly #others = { reads: new Admission(), writes: new Admission() };
  #parts: AccountParts | undefined;
  #sweepAt = 0;

  override async fetch(request: Request): Promise<Response> {
    const forwarded: Forwarded = JSON.parse(decodeURIComponent(request.headers.get(CALLER_HEADER) ?? ""));
    const { caller } = forwarded;
    const parts = this.#partsOf(forwarded.account);
    const route = ROUTES.find(({ operation }) => operation === forwarded.operation) as AccountRoute;
    const controller = new AbortController();
    this.#running.set(caller.requestId, controller);
    async function authorized(): Promise<[Grant, AccountRow]> {
      const found = await Promise.all([parts.keys.grantOf(caller.keyId), parts.record.get()]);
      authorize(...found, route);
      return found;
    }
    let endTurn: (() => void) | undefined;
    try {
      const [grant, account] = await authorized();
      if (caller.account !== OPERATOR) {
        const kind = route.method === "post" ? "writes" : "reads";
        const [admission, limits] = route.isScoring
          ? [parts.admission, account]
          : [this.#others[kind], OTHER_LIMITS[kind]];
        endTurn = await admission.enter(limits, route.isForTrainers ?? false, controller.signal);
      }
      if (forwarded.idempotencyKey !== undefined) await this.#sweepLater(parts);
      return await answerRoute(route, request, { ...forwarded, grant, authorize: authorized, parts, controller });
    } catch (error) {
      await discardBody(request, parts.timeouts);
      return errorResponse(error, caller.requestId);
    } finally {
      endTurn?.();
      this.#running.delete(caller.requestId);
    }
  }

  cancel(requestId: string): void {
    this.#running.get(requestId)?.abort(new RequestError("cancelled", "The caller hung up."));
  }

  /** For a payment, which comes with no key. Undefined when there is no such account. */
  async credit(account: string, order: Omit<Order, "kind">): Promise<LedgerEntry | undefined> {
    const parts = this.#partsOf(account);
    if (!(await parts.record.exists())) return undefined;
    return transfer({ ...order, kind: "credit" }, parts, new AbortController().signal);
  }

  /** It does not wait for the stint, or one account's job would hold up the queue for all. */
  wake(account: string, job: string): void {
    this.ctx.waitUntil(this.#partsOf(account).jobs.wake(job));
  }

  allowsBlob(token: string, use: keyof Reach, name: string): boolean {
    return this.#parts?.files.passes.allows(token, use, name) ?? false;
  }

  override async alarm(): Promise<void> {
    const { alarm, jobs, kept } = this.#partsOf(await Alarm.accountOf(this.ctx.storage));
    alarm.rang();
    await jobs.redrive();
    if (Date.now() >= this.#sweepAt) this.#sweepAt = Date.now() + ((await kept.sweep()) ?? Infinity);
    if (this.#sweepAt < Infinity) await alarm.ringWithin(this.#sweepAt - Date.now());
  }

  /** Any answer that is kept has an alarm after it. */
  #sweepLater({ alarm }: AccountParts): Promise<void> {
    this.#sweepAt = Math.min(this.#sweepAt, Date.now() + HOUR_MS);
    return alarm.ringWithin(HOUR_MS);
  }

  #partsOf(account: string): AccountParts {
    this.#parts ??= accountParts(this.env, account, this.ctx.storage);
    return this.#parts;
  }
}
