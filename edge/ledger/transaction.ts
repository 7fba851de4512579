import type { Query } from "drizzle-orm";
import type { Ask, Hold } from "../../shared/money/book.ts";
import { holdExpired, type Ledger, type Posting } from "./ledger.ts";
import type { KeptRow } from "./ledger-store.ts";

/** What one request holds while it runs, and what it will write before it is answered. One that fails writes nothing. */
export class Transaction {
  readonly #ledger: Ledger;
  readonly #controller: AbortController;
  readonly #statements: Query[] = [];
  readonly #afterwards: (() => void)[] = [];
  readonly #onCommit: (() => void)[] = [];
  #hold: Hold | undefined;
  #posting: Posting | undefined;

  /** `controller` is aborted if the hold expires. */
  constructor(ledger: Ledger, controller: AbortController) {
    this.#ledger = ledger;
    this.#controller = controller;
  }

  /** Gives what was held, which is less than `mostMicros` when the account or the key has less. */
  async hold(ask: Omit<Ask, "onExpiry">): Promise<number> {
    if (this.#hold) throw new RangeError("A request takes one hold.");
    const onExpiry = (): void => this.#controller.abort(holdExpired());
    this.#hold = await this.#ledger.hold({ ...ask, onExpiry }, this.#controller.signal);
    return this.#hold.micros;
  }

  renew(): void {
    if (this.#hold) this.#ledger.renew(this.#hold);
  }

  get isWriting(): boolean {
    return this.#posting !== undefined || this.#statements.length > 0;
  }

  charge(posting: Posting): void {
    this.#posting = posting;
  }

  /** It must be harmless when run twice. */
  add(statement: { toSQL(): Query }): void {
    this.#statements.push(statement.toSQL());
  }

  async commit(answer?: KeptRow): Promise<void> {
    this.#controller.signal.throwIfAborted();
    const write = { posting: this.#posting, hold: this.#hold, answer, statements: this.#statements };
    if (write.posting || answer || write.statements.length > 0) await this.#ledger.commit(write);
    for (const act of this.#onCommit) act();
  }

  onCommit(act: () => void): void {
    this.#onCommit.push(act);
  }

  /** For when it has ended, committed or not. */
  afterwards(act: () => void): void {
    this.#afterwards.push(act);
  }

  close(): void {
    for (const act of this.#afterwards) act();
    if (this.#hold) this.#ledger.release(this.#hold);
  }
}
