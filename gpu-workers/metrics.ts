import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { AnswerLine, Call } from "../shared/worker-protocol.ts";

const SECONDS = [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120, 600];

/** What a worker has done, for Prometheus. Labels come from fixed tables, so none names an account. */
export class Metrics {
  readonly registry = new Registry();
  readonly #queued = new Histogram({
    ...this.#named("queue_seconds", "How long a sequence waited for its first run of the model."),
    buckets: SECONDS,
  });
  readonly #calls = new Histogram({
    ...this.#named("call_seconds", "From a call's arrival to its answer."),
    labelNames: ["type"],
    buckets: SECONDS,
  });
  readonly #open = new Gauge(this.#named("open_calls", "Calls that wait or run."));
  readonly #tokens = new Counter(this.#named("input_tokens_total", "Tokens of scored completions and their prompts."));
  readonly #cached = new Counter(this.#named("cached_tokens_total", "The input tokens that were counted as cached."));
  readonly #results = new Counter({
    ...this.#named("results_total", "Completions that were answered, with a score or without."),
    labelNames: ["type"],
  });
  readonly #callErrors = new Counter({
    ...this.#named("call_errors_total", "Calls that failed whole."),
    labelNames: ["type", "code"],
  });
  readonly #resultErrors = new Counter({
    ...this.#named("result_errors_total", "Completions that got no score."),
    labelNames: ["code", "fault"],
  });

  /** Adds memory, open files and the event loop's lag, which are sampled all the time. */
  watchProcess(): void {
    collectDefaultMetrics({ register: this.registry });
  }

  queued(seconds: number): void {
    this.#queued.observe(seconds);
  }

  /** Gives what to call with the answer, which returns the seconds that it took. */
  begin(call: Call): (line: AnswerLine) => number {
    const { type } = call;
    const stop = this.#calls.startTimer({ type });
    this.#open.inc();
    return (line) => {
      this.#open.dec();
      if ("error" in line) this.#callErrors.inc({ type, code: line.error.code });
      else if (!("is_dry_run" in call && call.is_dry_run)) this.#count(type, line.answer);
      return stop();
    };
  }

  #count(type: string, answer: Extract<AnswerLine, { answer: unknown }>["answer"]): void {
    const results = "results" in answer ? answer.results.flat() : [];
    if (results.length > 0) this.#results.inc({ type }, results.length);
    for (const { error } of results) if (error) this.#resultErrors.inc({ code: error.code, fault: error.fault });
    if (type !== "score" || !("counts" in answer)) return;
    for (const [index, { input_tokens = 0, cached_tokens = 0 }] of answer.counts.flat().entries()) {
      if (results[index]?.score === null) continue;
      this.#tokens.inc(input_tokens);
      this.#cached.inc(cached_tokens);
    }
  }

  #named(name: string, help: string): { name: string; help: string; registers: Registry[] } {
    return { name: `rewardline_${name}`, help, registers: [this.registry] };
  }
}
