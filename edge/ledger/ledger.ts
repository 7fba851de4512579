import type { Query } from "drizzle-orm";
import { RequestError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/limits.ts";
import { type Ask, Book, type Hold, type Spender, shortfall } from "../../shared/money/book.ts";
import { Shortfall } from "../../shared/money/shortfall.ts";
import { Pacer } from "../../shared/pacer.ts";
import { type Balance, type LedgerEntry, MAX_MICROS } from "../../shared/schemas/ledger.ts";
import { StorageFailure } from "../db/write.ts";
import type { Commit, KeptRow, LedgerStore, Standing } from "./ledger-store.ts";

export type Posting = Omit<LedgerEntry, "sequence" | "balance_micros" | "created_at">;

/** What one request writes: all of it or none. Each statement must be harmless when run twice. */
export interface Write {
  posting?: Posting | undefined;
  /** What a posting that takes money settles. */
  hold?: Hold | undefined;
  answer?: KeptRow | undefined;
  statements?: Query[];
  /** Ask the database first, since a commit that was thought lost may have landed. */
  rereads?: true;
}

/** The write's reference, or its Idempotency-Key, is already in the database. Nothing of it was written. */
export class AlreadyWritten extends Error {}

interface Pending extends Write {
  entry?: LedgerEntry;
  resolve(entry: LedgerEntry | undefined): void;
  reject(error: unknown): void;
}

const ATTEMPTS = 3;
export const COMMIT_GAP_MS = 20;
const SWEEP_MS = 5000;
/** These keep each bound value well under D1's 2 MB. */
const MAX_WRITES = 256;
const MAX_ANSWER_CHARACTERS = 256_000;

export function holdExpired(): RequestError {
  const message = "The worker gave no sign of life for a minute, so the work was given up and not charged. Retry.";
  return new RequestError("worker_unavailable", message);
}

/**
 * An account's money. Writes that arrive close together share a commit. A commit names the sequence
 * numbers that it fills, so one that is repeated, or that arrives late, cannot land twice.
 */
export class Ledger {
  readonly #store: LedgerStore;
  readonly #book = new Book();
  readonly #pending: Pending[] = [];
  readonly #pacer = new Pacer(
    COMMIT_GAP_MS,
    () => 2 * this.#pending.length >= this.#book.holdCount,
    () => void this.#writeNext(),
  );
  /** Of the last entry. Undefined at the start and after a failure, until the database has been asked. */
  #sequence: number | undefined;
  #hasRead = false;
  #isWriting = false;
  #sweep: ReturnType<typeof setTimeout> | undefined;

  constructor(store: LedgerStore) {
    this.#store = store;
  }

  async balance(): Promise<Balance> {
    await this.commit({ rereads: true });
    const { creditMicros, heldMicros } = this.#book;
    const held_micros = Math.min(heldMicros, creditMicros);
    return { balance_micros: creditMicros - held_micros, held_micros };
  }

  async hold(ask: Ask, signal: AbortSignal): Promise<Hold> {
    if (!this.#hasRead || this.#book.refusalOf(ask)) await this.commit({ rereads: true });
    const hold = await this.#book.hold(ask, signal);
    this.#sweepLater();
    return hold;
  }

  /** Why work that needs more than it could hold must stop. */
  shortfall(micros: number, spender: Spender): RequestError {
    const amounts = `This needs a hold of ${formatCount(micros)} micro-units, which the account did not have when it began.`;
    return (
      this.#book.refusalOf({ spender, leastMicros: micros }) ?? new Shortfall("insufficient_credit", amounts, "Retry.")
    );
  }

  renew(hold: Hold): void {
    this.#book.renew(hold);
  }

  release(hold: Hold): void {
    this.#book.release(hold);
  }

  /** Resolves once the write is durable. Its hold ends either way. */
  async commit(write: Write): Promise<LedgerEntry | undefined> {
    const { posting, hold } = write;
    if (-(posting?.amount_micros ?? 0) > (hold?.micros ?? 0)) throw new RangeError("A charge exceeds its hold.");
    if (hold && !this.#book.claim(hold)) throw holdExpired();
    return new Promise((resolve, reject) => {
      this.#pending.push({ ...write, resolve, reject });
      if (!this.#isWriting) this.#pacer.nudge();
    });
  }

  #sweepLater(): void {
    this.#sweep ??= setTimeout(() => {
      this.#sweep = undefined;
      this.#book.expire();
      if (this.#book.holdCount > 0) this.#sweepLater();
    }, SWEEP_MS);
  }

  async #writeNext(): Promise<void> {
    this.#isWriting = true;
    const writes = new Set(this.#pending.splice(0, countThatFit(this.#pending)));
    const failure = await this.#write(writes).catch(
      (error: unknown) => new StorageFailure(error, "the ledger's entry"),
    );
    for (const write of writes) this.#end(write, failure);
    this.#book.admit();
    this.#isWriting = false;
    if (this.#pending.length > 0) this.#pacer.nudge();
  }

  /** Those that cannot be written are ended, and taken out of `writes`. */
  async #write(writes: Set<Pending>): Promise<undefined> {
    if ([...writes].some(({ rereads }) => rereads)) this.#sequence = undefined;
    let tried: Commit | undefined;
    for (let attempt = 1; ; attempt++) {
      try {
        if (this.#sequence === undefined) {
          const standing = await this.#store.standing(tried);
          this.#sequence = standing.sequence;
          this.#hasRead = true;
          this.#book.restate(standing.creditMicros, standing.spentByKey);
          if (standing.hasLanded) return;
          for (const write of writes) if (isTaken(write, standing)) this.#drop(write, writes, new AlreadyWritten());
        }
        tried = this.#commitOf(writes, this.#sequence);
        await this.#store.append(tried);
        this.#sequence += tried.entries.length;
        for (const { amount_micros, key_id } of tried.entries) this.#book.post(amount_micros, key_id);
        return;
      } catch (error) {
        this.#sequence = undefined;
        if (attempt === ATTEMPTS) throw error;
      }
    }
  }

  /** A hold guarantees its money, unless a commit that was thought lost has landed since. */
  #commitOf(writes: Set<Pending>, lastSequence: number): Commit {
    const commit: Commit = { entries: [], answers: [], statements: [] };
    const allowances = new Map<string | null, number>();
    const created_at = new Date().toISOString();
    let credit = this.#book.creditMicros;
    for (const write of writes) {
      const { posting, hold, answer, statements = [] } = write;
      if (posting) {
        const { amount_micros: amount, key_id } = posting;
        const allowance = hold ? (allowances.get(key_id) ?? this.#book.allowanceOf(hold.spender)) : Infinity;
        const refusal = shortfall(-amount, credit, allowance) ?? excess(credit + amount);
        if (refusal) {
          this.#drop(write, writes, refusal);
          continue;
        }
        credit += amount;
        allowances.set(key_id, allowance + amount);
        const sequence = lastSequence + commit.entries.length + 1;
        write.entry = { sequence, ...posting, balance_micros: credit, created_at };
        commit.entries.push(write.entry);
      }
      if (answer) commit.answers.push(answer);
      commit.statements.push(...statements);
    }
    return commit;
  }

  #drop(write: Pending, writes: Set<Pending>, error: Error): void {
    writes.delete(write);
    this.#end(write, error);
  }

  #end({ hold, entry, resolve, reject }: Pending, error: Error | undefined): void {
    if (hold) this.#book.release(hold);
    if (error) reject(error);
    else resolve(entry);
  }
}

/** Two writes with one reference go in different commits, so that the second finds the first. */
function countThatFit(pending: Pending[]): number {
  const references = new Set<string>();
  let characters = 0;
  const count = pending.findIndex(({ posting, answer }, index) => {
    const reference = posting?.reference;
    const isRepeated = reference != null && references.size === references.add(reference).size;
    characters += answer?.body?.length ?? 0;
    return index > 0 && (isRepeated || index >= MAX_WRITES || characters > MAX_ANSWER_CHARACTERS);
  });
  return count === -1 ? pending.length : count;
}

function isTaken({ posting, answer }: Write, { takenReferences, takenAnswerIds }: Standing): boolean {
  return takenReferences.some((each) => each === posting?.reference) || takenAnswerIds.some((id) => id === answer?.id);
}

function excess(creditMicros: number): RequestError | undefined {
  if (creditMicros <= MAX_MICROS) return undefined;
  const message = `A balance can be at most ${formatCount(MAX_MICROS)} micro-units.`;
  return new RequestError("limit_exceeded", message, "amount_micros");
}
