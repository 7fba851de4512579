type Listener = (...args: unknown[]) => unknown;

export class EventEmitter {
  static readonly EventEmitter = EventEmitter;
  readonly #listeners = new Map<unknown, { listener: Listener; isOnce: boolean }[]>();

  #add(event: unknown, listener: Listener, isOnce: boolean): this {
    this.#listeners.set(event, [...(this.#listeners.get(event) ?? []), { listener, isOnce }]);
    this.listened(event);
    return this;
  }

  /** A stream starts to flow when it is listened to. */
  protected listened(_event: unknown): void {}

  on(event: unknown, listener: Listener): this {
    return this.#add(event, listener, false);
  }

  addListener(event: unknown, listener: Listener): this {
    return this.#add(event, listener, false);
  }

  once(event: unknown, listener: Listener): this {
    return this.#add(event, listener, true);
  }

  off(event: unknown, listener: Listener): this {
    const all = this.#listeners.get(event) ?? [];
    const at = all.findLastIndex((each) => each.listener === listener);
    if (at !== -1) this.#listeners.set(event, all.toSpliced(at, 1));
    return this;
  }

  removeListener(event: unknown, listener: Listener): this {
    return this.off(event, listener);
  }

  removeAllListeners(event?: unknown): this {
    if (event === undefined) this.#listeners.clear();
    else this.#listeners.delete(event);
    return this;
  }

  listenerCount(event: unknown): number {
    return this.#listeners.get(event)?.length ?? 0;
  }

  emit(event: unknown, ...args: unknown[]): boolean {
    const all = this.#listeners.get(event) ?? [];
    if (event === "error" && all.length === 0) throw args[0];
    for (const { listener, isOnce } of all) {
      if (isOnce) this.off(event, listener);
      listener.apply(this, args);
    }
    return all.length > 0;
  }
}

export function once(emitter: EventEmitter, event: unknown): Promise<unknown[]> {
  return new Promise((resolve) => emitter.once(event, (...args) => resolve(args)));
}
