// A process of the pool. It does one thing at a time, and is killed if that overruns.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { RequestError, ResultError } from "../../../shared/errors.ts";
import { MIB } from "../../../shared/limits.ts";
import type { Completion } from "../../../shared/schemas/group.ts";
import { answerOf } from "../answer.ts";
import type { Checker, Host, Prepare } from "../verifier.ts";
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

async function prepare(job: Job): Promise<Replies["prepare"]> {
  current?.checker.close?.();
  current = undefined;
  const verifier = (await VERIFIERS[job.options.type]()) as { prepare: Prepare<PooledType> };
  deadline.start(Math.max(job.options.timeout_ms, LEAST_PREPARE_MS), residentMib + CHECK_MEMORY_MIB);
  const host: Host = { renewDeadline: (ms) => deadline.renew(ms), python, account: job.account };
  current = { ...job, checker: await verifier.prepare(job.options, job.task, host) };
  return { lowestScore: current.checker.lowestScore ?? 0 };
}

async function check(completion: Completion): Promise<Vote> {
  const { options, task, checker } = current as NonNullable<typeof current>;
  deadline.start(
    options.timeout_ms,
    residentMib + CHECK_MEMORY_MIB + (options.type === "code" ? options.memory_mb : 0),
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
  return { key, result: { score: checker.lowestScore ?? 0, error: null, passed: false, details: found.details } };
}

async function perform(request: Request): Promise<Replies[keyof Replies]> {
  if (request.kind === "prepare") return prepare(request.job);
  if (request.kind === "check") return check(request.completion);
  return (await import("../code/python/sandbox.ts")).pythonEnvironment(python);
}

async function replyTo(request: Request): Promise<Reply> {
  await isWatched;
  try {
    const done = await perform(request);
    residentMib = process.memoryUsage.rss() / MIB;
    return { done, isWorn: residentMib > WORN_MIB };
  } catch (error) {
    if (error instanceof ResultError) return { failed: { code: error.code, message: error.message } };
    if (error instanceof RequestError) return { refused: { code: error.code, message: error.message } };
    // Its message may quote a user's text, which stays out of logs.
    const { name, stack = "" } = error instanceof Error ? error : new Error();
    return { crashed: [name, ...stack.split("\n").filter((line) => /^ {4}at /.test(line))].join("\n") };
  } finally {
    deadline.clear();
  }
}

process.on("message", async (request: Request) => process.send?.(await replyTo(request)));
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
