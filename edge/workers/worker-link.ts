import { logEvent } from "../../shared/log.ts";
import { Timeouts } from "../../shared/timeouts.ts";
import { ByteLane } from "../account/byte-lane.ts";
import { WorkerUnavailable, workerFetch } from "./worker-fetch.ts";

/** A worker says something every ten seconds. One that is alone is given longer than a hold lasts. */
const SILENCE_MS = { pooled: 25_000, alone: 70_000 };
/** A worker that was heard from this lately is not probed before a call. */
const FRESH_MS = 5000;
const PROBE_MS = 5000;
const PROBE_GAP_MS = 500;

/** Of the six connections that may await headers, these leave one for D1, however many workers there are. */
export class Connections {
  readonly work = new ByteLane(3);
  /** Probes and cancellations. */
  readonly control = new ByteLane(2);
}

/** One worker's URL, and what an account has seen of it. */
export class WorkerLink {
  readonly url: string;
  readonly isPooled: boolean;
  /** Its device and its Python, as its answers last showed them. */
  readonly traits = new Map<string, { value: string; shownAt: number }>();
  readonly #silenceMs: number;
  readonly #timeouts = new Timeouts();
  readonly #token: string;
  readonly #connections: Connections;
  #isDown = false;
  #heardAt = -Infinity;
  #probedAt = -Infinity;
  #probe: Promise<void> | undefined;

  constructor(url: string, token: string, connections: Connections, isPooled: boolean) {
    this.url = url;
    this.isPooled = isPooled;
    this.#silenceMs = isPooled ? SILENCE_MS.pooled : SILENCE_MS.alone;
    this.#token = token;
    this.#connections = connections;
  }

  get isDown(): boolean {
    return this.#isDown;
  }

  wasHeardWithin(ms: number): boolean {
    return !this.#isDown && Date.now() - this.#heardAt < ms;
  }

  heard(): void {
    this.#heardAt = Date.now();
  }

  /** Returns the function to call when the worker has spoken. */
  abortAfterSilence(controller: AbortController): () => void {
    return this.#timeouts.after(this.#silenceMs, () => controller.abort());
  }

  /** Unless it only refused the call, a pool's worker gets no more calls until a probe succeeds. */
  failed(error: unknown): WorkerUnavailable {
    if (error instanceof WorkerUnavailable && error.fate === "refused") return error;
    if (this.isPooled && !this.#isDown) logEvent("warning", "worker_down", { worker: this.url });
    this.#isDown = this.isPooled;
    this.traits.clear();
    return new WorkerUnavailable("lost");
  }

  /** One that is down is probed without being waited for. A probe is also what wakes a pool from zero. */
  async isReady(needsProbe: boolean): Promise<boolean> {
    if (!needsProbe && this.wasHeardWithin(FRESH_MS)) return true;
    if (this.#isDown && Date.now() - this.#probedAt < PROBE_GAP_MS) return false;
    this.#probe ??= this.#askReady();
    if (!this.#isDown) await this.#probe;
    return !this.#isDown;
  }

  /** `use` begins once a connection is free, so that no time limit counts the wait for it. */
  withConnection<Done>(kind: keyof Connections, use: () => Promise<Done>): Promise<Done> {
    return this.#connections[kind].during(1, new AbortController().signal, use);
  }

  fetch(path: string, init: RequestInit): Promise<Response> {
    return workerFetch(this.url + path, this.#token, init);
  }

  /** For what a worker answers at once. */
  control(path: string, init: RequestInit = {}): Promise<Response> {
    const limitMs = this.isPooled ? PROBE_MS : this.#silenceMs;
    return this.withConnection("control", () => this.fetch(path, { ...init, signal: AbortSignal.timeout(limitMs) }));
  }

  /** Only the headers have a time limit, since the body goes at its reader's pace. */
  stream(body: string): Promise<Response> {
    return this.withConnection("work", () => {
      const silence = new AbortController();
      const stopListening = this.abortAfterSilence(silence);
      const init = { method: "POST", body, signal: silence.signal };
      return this.fetch("/streams", init)
        .catch((error: unknown) => Promise.reject(this.failed(error)))
        .finally(stopListening);
    });
  }

  async #askReady(): Promise<void> {
    try {
      await (await this.control("/ready")).arrayBuffer();
      if (this.#isDown) logEvent("info", "worker_up", { worker: this.url });
      this.#isDown = false;
      this.heard();
    } catch {
      this.failed(undefined);
    }
    this.#probedAt = Date.now();
    this.#probe = undefined;
  }
}
