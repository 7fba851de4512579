const [CPU_MS, RESIDENT_MIB, IS_DOZING, IS_PREPARING] = [0, 1, 2, 3];

/** CPU time, and not the clock's, so that load on the machine cannot make a check late. */
export function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** The limits of the running check, in memory that the watchdog's thread shares. */
export class Deadline {
  readonly memory: SharedArrayBuffer;
  readonly #cells: BigInt64Array;

  constructor(memory = new SharedArrayBuffer(4 * BigInt64Array.BYTES_PER_ELEMENT)) {
    this.memory = memory;
    this.#cells = new BigInt64Array(memory);
  }

  start(ms: number, residentMib: number, isPreparing: boolean): void {
    Atomics.store(this.#cells, IS_PREPARING, BigInt(isPreparing));
    Atomics.store(this.#cells, RESIDENT_MIB, BigInt(Math.ceil(residentMib)));
    this.renew(ms);
    if (Atomics.exchange(this.#cells, IS_DOZING, 0n)) Atomics.notify(this.#cells, IS_DOZING);
  }

  renew(ms: number): void {
    Atomics.store(this.#cells, CPU_MS, BigInt(Math.ceil(cpuMs() + ms)));
  }

  clear(): void {
    Atomics.store(this.#cells, CPU_MS, 0n);
  }

  limits(): { cpuMs: number; residentMib: number; isPreparing: boolean } | undefined {
    const isPreparing = Atomics.load(this.#cells, IS_PREPARING) === 1n;
    const [ms = 0, residentMib = 0] = [CPU_MS, RESIDENT_MIB].map((cell) => Number(Atomics.load(this.#cells, cell)));
    return ms > 0 ? { cpuMs: ms, residentMib, isPreparing } : undefined;
  }

  /** Sleeps for `ms`, and before that up to `idleMs` while no check runs. */
  sleep(ms: number, idleMs: number): void {
    Atomics.store(this.#cells, IS_DOZING, 1n);
    if (!this.limits()) Atomics.wait(this.#cells, IS_DOZING, 1n, idleMs);
    Atomics.store(this.#cells, IS_DOZING, 0n);
    Atomics.wait(this.#cells, IS_DOZING, 0n, ms);
  }
}
