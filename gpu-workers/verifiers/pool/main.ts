// A process of the pool. It does one thing at a time, and is killed if that overruns.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { RequestError, ResultError } from "../../../shared/errors.ts";
import { MIB } from "../../../shared/limits.ts";
import { traceOf } from "../../../shared/log.ts";
import type { Completion } from "../../../shared/schemas/group.ts";
import { answerOf } from "../answer.ts";
import { type Checker, type Host, lowestScoreOf, type Prepare } from "../verifier.ts";
import type { Vote } from "../votes.ts";
import { Deadline } from "./deadline.ts";
import {
  CHECK_MEMORY_MIB,
  type Job,
  LEAST_PREPARE_MS,
  type PooledType,
  type Replies,
  type Reply,
  type Request,
} from "./protocol.ts";
import { VERIFIERS } from "./table.ts";

/** WebAssembly's memory never shrinks, so a process that has grown this large is replaced. */
const WORN_MIB = 640;

const deadline = new Deadline();
const python = process.argv[2] ?? "";
const watchdog = new Worker(new URL("./watchdog.js", import.meta.url), { workerData: deadline.memory });
const isWatched = once(watchdog, "online");
let current: (Job & { checker: Checker }) | undefined;
let residentMib = process.memoryUsage.rss() / MIB;
let measuredAt = 0;

async function prepare(job: Job): Promise<void> {
  current = undefined;
  const verifier = (await VERIFIERS[job.options.type]()) as { prepare: Prepare<PooledType> };
  deadline.start(Math.max(job.options.timeout_ms, LEAST_PREPARE_MS), residentMib + CHECK_MEMORY_MIB, true);
  const host: Host = { renewDeadline: (ms) => deadline.renew(ms), python, account: job.account };
  current = { ...job, checker: await verifier.prepare(job.options, job.task, host) };
  deadline.clear();
  measureMemory();
}

/** Reading it costs as much as a simple check, and it cannot grow by much in a few milliseconds. */
function measureMemory(): void {
  if (performance.now() - measuredAt < 5) return;
  residentMib = process.memoryUsage.rss() / MIB;
  measuredAt = performance.now();
}

async function check(completion: Completion): Promise<Vote> {
  const { options, task, checker } = current as NonNullable<typeof current>;
  deadline.start(
    options.timeout_ms,
    residentMib + CHECK_MEMORY_MIB + (options.type === "code" ? options.memory_mb : 0),
    false,
  );
  const answer = answerOf(task.prompt, completion);
  const found = answer
    ? await checker.check(answer)
    : { key: undefined, details: { answer: null, reason: "The reasoning never closes, so there is no answer." } };
  if ("score" in found) {
    if (!Number.isFinite(found.score)) throw new RangeError("The score is not finite.");
    return {
      key: undefined,
      result: { score: found.score, error: null, passed: found.passed, details: found.details },
    };
  }
  const key = found.key === undefined ? undefined : createHash("sha256").update(found.key).digest("base64");
  return { key, result: { score: lowestScoreOf(options), error: null, passed: false, details: found.details } };
}

async function perform(request: Request): Promise<Replies[keyof Replies]> {
  if (request.kind === "environment") return (await import("../code/python/sandbox.ts")).pythonEnvironment(python);
  if (request.job) await prepare(request.job);
  return check(request.completion);
}

async function replyTo(request: Request): Promise<Reply> {
  await isWatched;
  try {
    const done = await perform(request);
    measureMemory();
    return { done, isWorn: residentMib > WORN_MIB };
  } catch (error) {
    if (error instanceof ResultError)
      return { failed: { code: error.code, message: error.message }, wasPreparing: !current };
    if (error instanceof RequestError)
      return { refused: { code: error.code, message: error.message, param: error.param } };
    const { error: kind, stack = "" } = traceOf(error);
    return { crashed: `${kind}\n${stack}` };
  } finally {
    deadline.clear();
  }
}

process.on("message", async (request: Request) => process.send?.(await replyTo(request)));
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
