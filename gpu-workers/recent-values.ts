/**
 * Keeps what was costly to make from a text, and drops the least recently used beyond a count or a total size.
 * An account finds only its own, since a quick answer would show that another had sent the same text.
 */
export class RecentValues<Value> {
  readonly #entries = new Map<string, { value: Value; size: number }>();
  readonly #limits: { count: number; size: number };
  readonly #sizeOf: (value: Value) => number;
  #size = 0;

  /** An entry's size is the length of its text, plus `sizeOf` its value. */
  constructor(limits: { count: number; size: number }, sizeOf: (value: Value) => number = () => 0) {
    this.#limits = limits;
    this.#sizeOf = sizeOf;
  }

  get(account: string, text: string, make: () => Value): Value {
    const key = `${account.length} ${account}${text}`;
    const known = this.#entries.get(key);
    const value = known ? known.value : make();
    const size = known?.size ?? text.length + this.#sizeOf(value);
    this.#entries.delete(key);
    this.#entries.set(key, { value, size });
    if (!known) this.#size += size;
    for (const [oldest, entry] of this.#entries) {
      if (this.#entries.size <= this.#limits.count && this.#size <= this.#limits.size) break;
      this.#entries.delete(oldest);
      this.#size -= entry.size;
    }
    return value;
  }
}
