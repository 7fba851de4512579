/** Remembers what D1 said for a while, since a query costs several times what the rest of a request does. */
export class Recent<Value> {
  readonly #entries = new Map<string, { value: Value; expiresAt: number }>();
  readonly #lifetimeMs: number;

  constructor(lifetimeMs: number) {
    this.#lifetimeMs = lifetimeMs;
  }

  get(key: string): Value | undefined {
    const entry = this.#entries.get(key);
    return entry && entry.expiresAt > Date.now() ? entry.value : undefined;
  }

  /** For values that are promises: callers share one lookup, and one that fails is not remembered. */
  through<Found>(this: Recent<Promise<Found>>, key: string, lookUp: () => Promise<Found>): Promise<Found> {
    const known = this.get(key);
    if (known) return known;
    const finding = lookUp();
    this.set(key, finding);
    finding.catch(() => this.get(key) === finding && this.#entries.delete(key));
    return finding;
  }

  forget(key: string): void {
    this.#entries.delete(key);
  }

  set(key: string, value: Value): void {
    const now = Date.now();
    this.#entries.delete(key);
    for (const [oldKey, { expiresAt }] of this.#entries) {
      if (expiresAt > now) break;
      this.#entries.delete(oldKey);
    }
    this.#entries.set(key, { value, expiresAt: now + this.#lifetimeMs });
  }
}
