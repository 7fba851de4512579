// Drives the account's real ledger and idempotency code, and keeps a plain account of what should have happened.
import assert from "node:assert/strict";
import { setImmediate as settled } from "node:timers/promises";
import { vi } from "vitest";
import { Idempotency } from "../../edge/idempotency/idempotency.ts";
import { KeptAnswers } from "../../edge/idempotency/kept-answers.ts";
import { COMMIT_GAP_MS, Ledger } from "../../edge/ledger/ledger.ts";
import { LedgerStore } from "../../edge/ledger/ledger-store.ts";
import { Transaction } from "../../edge/ledger/transaction.ts";
import { transfer } from "../../edge/ledger/transfers.ts";
import { type Call, faultyD1 } from "../support/faulty-d1.ts";

const ACCOUNT = "operator";
const NOTHING = { completions: 1, input_tokens: 0, cached_tokens: 0, checks: 1, sandbox_ms: 0, endpoint_calls: 0 };
const EXPECTED_ERRORS = ["insufficient_credit", "spending_cap_reached", "storage_failed", "worker_unavailable"];

/** Something that a caller wants done once, however often it sends it. */
interface Intent {
  id: string;
  kind: "credit" | "debit" | "charge";
  micros: number;
  key: { id: string; cap_micros: number | null };
  isIdempotent: boolean;
  answer?: string;
  landedAs?: string;
}

interface Attempt {
  id: string;
  intent: Intent;
  caller: AbortController;
  /** Set while it has a hold and has not finished. */
  work?: { held: number; renewedAt: number; transaction: Transaction; finish(): void };
  cost?: number;
  mayNotLand?: boolean;
}

export class Simulation {
  readonly database = faultyD1();
  readonly seen = new Map<string, number>();
  readonly model = { credits: 0, charges: 0, sequence: 0, spent: new Map<string, number>() };
  readonly #random: () => number;
  readonly #attempts = new Map<string, Attempt>();
  readonly #intents: Intent[] = [];
  readonly #keys: Intent["key"][] = [{ id: "free", cap_micros: null }];
  /** Writes that their sender has given up on, and that can still land. */
  readonly #late: Call[] = [];
  #object = this.#start();

  constructor(random: () => number) {
    this.#random = random;
  }

  #start() {
    const calls: Call[] = [];
    const DB = this.database.connect((call) => calls.push(call));
    const entries = new LedgerStore(DB, ACCOUNT);
    const kept = new KeptAnswers({ DB } as never, ACCOUNT);
    const running = new Set<Attempt>();
    return { calls, entries, kept, running, ledger: new Ledger(entries), idempotency: new Idempotency(kept) };
  }

  #below = (limit: number) => Math.floor(this.#random() * limit);
  #pick = <Item>(items: Item[]): Item | undefined => items[this.#below(items.length)];
  #saw = (what: string) => this.seen.set(what, (this.seen.get(what) ?? 0) + 1);
  #working = () => [...this.#object.running].filter(({ work }) => work);

  async step() {
    vi.advanceTimersByTime(this.#below(8));
    const roll = this.#random();
    if (roll < 0.24) this.#send(this.#newIntent("charge", 1 + this.#below(400)));
    else if (roll < 0.255) this.#send(this.#newIntent("credit", 1 + this.#below(2500)));
    else if (roll < 0.258) this.#send(this.#newIntent("debit", 1 + this.#below(1000)));
    else if (roll < 0.33) this.#resend();
    else if (roll < 0.6) this.#finish(this.#pick(this.#working()));
    else if (roll < 0.61) this.#pick([...this.#object.running])?.caller.abort(new Error("cancelled"));
    else if (roll < 0.625) this.#passTime();
    else if (roll < 0.628) this.#crash();
    else if (roll < 0.629) this.#addCappedKey();
    else if (roll < 0.65) this.#landLate();
    else this.#serve(0.08);
    await settled();
  }

  #newIntent(kind: Intent["kind"], micros: number) {
    const key = this.#random() < 0.7 ? this.#keys[0] : (this.#pick(this.#keys.slice(-2)) as Intent["key"]);
    const intent = { id: `${this.#intents.length}`, kind, micros, key, isIdempotent: this.#random() < 0.7 };
    this.#intents.push(intent);
    return intent;
  }

  #addCappedKey() {
    const key = { id: `key${this.#keys.length}`, cap_micros: this.#below(5000) };
    this.database.exec(
      `INSERT INTO api_keys VALUES ('${key.id}', '${key.id}', '${ACCOUNT}', '', '', 'full', ${key.cap_micros}, 0, '', NULL, NULL)`,
    );
    this.#keys.push(key);
  }

  #resend() {
    const intent = this.#pick(this.#intents.slice(-20));
    if (intent?.isIdempotent) this.#send(intent);
  }

  #send(intent: Intent) {
    const attempt = { id: `req${this.#attempts.size}`, intent, caller: new AbortController() };
    const { running } = this.#object;
    this.#attempts.set(attempt.id, attempt);
    running.add(attempt);
    const answering = intent.kind === "charge" ? this.#score(attempt) : this.#transfer(attempt);
    answering
      .then(
        (answer) => {
          this.#saw(intent.answer ? "repeated answer" : "answer");
          assert.equal(answer, intent.answer ?? answer, "a duplicate got another answer");
          assert.equal(answer, intent.landedAs, "an answer came before its entry was durable");
          intent.answer = answer;
        },
        (error) => {
          const code = error.cause?.code ?? error.code ?? error.message;
          if (code !== "cancelled" && !EXPECTED_ERRORS.includes(code)) throw error;
          this.#saw(code);
        },
      )
      .finally(() => running.delete(attempt));
  }

  async #transfer({ id, intent, caller }: Attempt) {
    const reference = intent.isIdempotent ? intent.id : undefined;
    const order = { kind: intent.kind as "credit", amount_micros: intent.micros, reference, requestId: id };
    return (await transfer(order, this.#object, caller.signal)).request_id;
  }

  async #score(attempt: Attempt) {
    const { id, intent } = attempt;
    const { ledger, kept, idempotency } = this.#object;
    const claim = { id: intent.id, requestHash: "", isSecret: false };
    const compute = async (controller: AbortController) => {
      const transaction = new Transaction(ledger, controller);
      try {
        const leastMicros = Math.ceil(intent.micros / 4);
        const held = await transaction.hold({ spender: intent.key, mostMicros: intent.micros, leastMicros });
        assert(held >= leastMicros && held <= intent.micros);
        // Some work does not hear that it was stopped, and tries to settle all the same.
        await new Promise<void>((finish, fail) => {
          attempt.work = { held, renewedAt: Date.now(), transaction, finish };
          if (this.#random() < 0.5) controller.signal.addEventListener("abort", () => fail(controller.signal.reason));
        });
        attempt.cost = this.#below(held + 1);
        const charge = {
          kind: "charge",
          amount_micros: 0 - attempt.cost,
          request_id: id,
          key_id: intent.key.id,
        } as const;
        transaction.charge({ ...charge, ...NOTHING, reference: null, note: null, scorer: "text" });
        await transaction.commit(intent.isIdempotent ? await kept.rowFor(id, claim) : undefined);
        return id;
      } finally {
        attempt.work = undefined;
        transaction.close();
      }
    };
    if (!intent.isIdempotent) return compute(attempt.caller);
    return (await idempotency.once(claim, attempt.caller.signal, compute)).text;
  }

  #isExpired = ({ work }: Attempt, inMs = 0) => Date.now() + inMs - (work?.renewedAt ?? 0) >= 60_000;

  #finish(attempt: Attempt | undefined) {
    if (!attempt?.work) return;
    attempt.mayNotLand = this.#isExpired(attempt);
    if (attempt.mayNotLand) this.#saw("expired hold tried to settle");
    attempt.work.finish();
    attempt.work = undefined;
  }

  #passTime() {
    for (const attempt of this.#working()) {
      if (this.#isExpired(attempt) || this.#random() < 0.4 || !attempt.work) continue;
      attempt.work.transaction.renew();
      attempt.work.renewedAt = Date.now();
    }
    vi.advanceTimersByTime(this.#below(75_000));
  }

  #crash() {
    this.#saw("crash");
    this.#late.push(...this.#object.calls.filter(({ isWrite }) => isWrite));
    vi.clearAllTimers();
    this.#object = this.#start();
  }

  #landLate() {
    const [call] = this.#late.splice(this.#below(this.#late.length), 1);
    if (call) this.#saw("value" in this.#land(call) ? "late write landed" : "late write refused");
  }

  #serve(faultRate: number) {
    const { calls } = this.#object;
    const [call] = calls.splice(this.#below(calls.length), 1);
    if (!call) return;
    const fault = this.#random() < faultRate && this.#pick(["lost call", "lost answer", "timeout"]);
    if (fault) this.#saw(fault);
    if (fault === "timeout" && call.isWrite) this.#late.push(call);
    const outcome = fault && fault !== "lost answer" ? undefined : this.#land(call);
    if (fault) call.reject(Object.assign(new Error(fault), { code: "storage_failed" }));
    else if (outcome && "value" in outcome) call.resolve(outcome.value);
    else call.reject(outcome?.error);
  }

  /** Each new entry must be one that a caller asked for, for the first time, and must keep the sums right. */
  #land(call: Call) {
    const outcome = call.land();
    const { model } = this;
    const query = `SELECT request_id, amount_micros, balance_micros FROM ledger WHERE account_id = '${ACCOUNT}' AND sequence > ? ORDER BY sequence`;
    for (const entry of call.isWrite ? this.database.rows(query, [model.sequence]) : []) {
      const { id, intent, cost = 0, mayNotLand } = this.#attempts.get(entry.request_id as string) as Attempt;
      assert.equal(intent.landedAs, undefined, "it was entered twice");
      assert(!mayNotLand, "an expired hold was settled");
      intent.landedAs = id;
      model.sequence++;
      const amount = { credit: intent.micros, debit: -intent.micros, charge: 0 - cost }[intent.kind];
      if (intent.kind !== "charge") model.credits += amount;
      else {
        model.charges += cost;
        model.spent.set(intent.key.id, (model.spent.get(intent.key.id) ?? 0) + cost);
        assert((model.spent.get(intent.key.id) ?? 0) <= (intent.key.cap_micros ?? Infinity), "a cap was passed");
      }
      assert.deepEqual([entry.amount_micros, entry.balance_micros], [amount, model.credits - model.charges]);
      assert(model.credits >= model.charges, "a balance is negative");
    }
    return outcome;
  }

  async #drain() {
    for (let quietRounds = 0; quietRounds < 2; ) {
      await settled();
      quietRounds = this.#object.calls.length > 0 ? 0 : quietRounds + 1;
      if (quietRounds === 1) vi.advanceTimersByTime(COMMIT_GAP_MS);
      this.#serve(0);
    }
  }

  /** The ledger's own figures, and the holds that the model expects, once the database has answered everything. */
  async standing() {
    vi.advanceTimersByTime(5000);
    // Draining takes time too, in which no hold should expire.
    for (const attempt of this.#working()) if (this.#isExpired(attempt, 5000)) this.#finish(attempt);
    await this.#drain();
    // The first reading can let waiting work in.
    void this.#object.ledger.balance();
    await this.#drain();
    const reading = this.#object.ledger.balance();
    await this.#drain();
    const holds = this.#working().reduce((sum, { work }) => sum + (work?.held ?? 0), 0);
    if (this.#object.running.size > this.#working().length) this.#saw("waiting");
    return { ...(await reading), holds };
  }

  /** Finishes all work. Gives how many requests were left waiting for ever. */
  async finishAll() {
    do {
      for (const attempt of this.#working()) this.#finish(attempt);
      await this.#drain();
    } while (this.#working().length > 0);
    return this.#object.running.size;
  }
}
