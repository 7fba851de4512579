/** An account's one alarm, which serves whichever of its users wants it first. */
export class Alarm {
  readonly #storage: DurableObjectStorage;
  readonly #account: string;
  /** Undefined until the storage has been asked. */
  #at: number | undefined;

  constructor(storage: DurableObjectStorage, account: string) {
    this.#storage = storage;
    this.#account = account;
  }

  static async accountOf(storage: DurableObjectStorage): Promise<string> {
    return (await storage.get<string>("account")) as string;
  }

  async ringWithin(waitMs: number): Promise<void> {
    if (this.#at === undefined) {
      await this.#storage.put("account", this.#account);
      this.#at = (await this.#storage.getAlarm()) ?? Infinity;
    }
    const now = Date.now();
    // One that is overdue may have been given up.
    if (this.#at > now && this.#at <= now + waitMs) return;
    this.#at = now + waitMs;
    await this.#storage.setAlarm(this.#at);
  }

  rang(): void {
    this.#at = Infinity;
  }
}
