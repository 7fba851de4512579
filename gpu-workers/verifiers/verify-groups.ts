import { failedResult, ResultError } from "../../shared/errors.ts";
import { fingerprintOf, refuseOtherFingerprint } from "../../shared/fingerprint.ts";
import { MIB } from "../../shared/limits.ts";
import { type Completion, countCompletions } from "../../shared/schemas/group.ts";
import type { Result } from "../../shared/schemas/score.ts";
import { type OptionsOf, type VerifierType, withDefaults } from "../../shared/schemas/verifiers/table.ts";
import { type Answers, isBackground, type VerifyCall } from "../../shared/worker-protocol.ts";
import { RecentValues } from "../recent-values.ts";
import { weighByDifficulty } from "./code/verpo.ts";
import { readField } from "./field.ts";
import type { Pool } from "./pool/pool.ts";
import type { Job, PooledOptions } from "./pool/protocol.ts";
import { countVotes, type Vote, withKey } from "./votes.ts";

/** Goes up with any change to a verifier or its libraries that gives some input another verdict. */
const VERIFYING_VERSION = 1;
const MAX_RUN_COMPLETIONS = 64;
/** A change of group has a reference prepared again, so a run keeps its place this long. A batch's keeps it throughout. */
const RUN_PATIENCE_MS = 50;
/** Shared among a call's results, since the edge has to hold them several times over. */
const DETAILS_CHARACTERS = 8 * MIB;

/** Hashing goes through another thread, which costs more than a simple check. */
const fingerprints = new RecentValues<Promise<string>>({ count: 256, size: MIB });

export async function verifyGroups(call: VerifyCall, pool: Pool, signal: AbortSignal): Promise<Answers["verify"]> {
  const options = withDefaults(call.scorer);
  const isPython = options.type === "code" && options.language === "python";
  const environment = isPython ? await pool.pythonEnvironment() : undefined;
  const { type, ...shown } = options;
  const settings = [VERIFYING_VERSION, options, environment];
  const fingerprint = await fingerprints.get(call.account, JSON.stringify(settings), () => fingerprintOf(settings));
  refuseOtherFingerprint(fingerprint, call.expect_fingerprint);
  const allowance = Math.floor(DETAILS_CHARACTERS / countCompletions(call.groups));
  const results =
    options.type === "field"
      ? call.groups.map(({ completions }) => completions.map((completion) => readField(options, completion)))
      : (await checkAll(options, call, allowance, pool, signal)).map((votes) =>
          call.keys_answers ? votes.map(withKey) : overGroup(options, votes, allowance),
        );
  const counts = results.map((own) => own.map((result) => ({ checks: 1, sandbox_ms: sandboxMs(options, result) })));
  return { scorer: { name: type, fingerprint, options: shown, environment }, results, counts };
}

/** A program whose process had to be killed reports no time, and has had at least one test's. */
function sandboxMs(options: OptionsOf<VerifierType>, { details }: Result): number {
  if (options.type !== "code") return 0;
  return Math.min(Number(details?.overran ? options.timeout_ms : (details?.time_ms ?? 0)), options.total_timeout_ms);
}

function overGroup(options: PooledOptions, votes: Vote[], allowance: number): Result[] {
  if ("vote" in options && options.vote) return countVotes(votes);
  const results = votes.map(({ result }) => result);
  return isWeighed(options) ? weighByDifficulty(results).map((result) => within(allowance, result)) : results;
}

function isWeighed(options: PooledOptions): boolean {
  return options.type === "code" && options.partial_credit === "verpo";
}

/** Details that are too long keep their single values, and lose their lists. */
function within(allowance: number, result: Result): Result {
  const { details = {} } = result;
  if (JSON.stringify(details).length <= allowance) return result;
  const isNested = ([, value]: [string, unknown]): boolean => typeof value === "object" && value !== null;
  const entries = Object.entries(details);
  const omitted = entries.filter(isNested).map(([name]) => name);
  if (omitted.length === 0) return result;
  return { ...result, details: { ...Object.fromEntries(entries.filter((entry) => !isNested(entry))), omitted } };
}

/** A call waits for a process once for each check, so that calls take turns however large they are. */
async function checkAll(
  options: PooledOptions,
  { account, groups }: VerifyCall,
  allowance: number,
  pool: Pool,
  signal: AbortSignal,
): Promise<Vote[][]> {
  // A lane takes a run of one group's completions, so that its process prepares the reference once for all of them.
  const runLength = Math.min(MAX_RUN_COMPLETIONS, Math.ceil(countCompletions(groups) / (4 * pool.lanes)));
  const votes = groups.map((): Vote[] => []);
  const runs = groups.flatMap(({ completions, ...task }, group) => {
    const job: Job = { account, options, task };
    const starts = [...completions.keys()].filter((index) => index % runLength === 0);
    return starts.map((start) => ({ job, group, start, completions: completions.slice(start, start + runLength) }));
  });

  const unprepared = new Map<Job, ResultError>();
  async function check(job: Job, completion: Completion, isContinuing: boolean): Promise<Vote> {
    const reply = unprepared.get(job) ?? (await pool.check(job, completion, signal, isContinuing));
    if (reply instanceof ResultError) {
      unprepared.set(job, reply);
      return { key: undefined, result: failedResult(reply) };
    }
    return isWeighed(options) ? reply : { ...reply, result: within(allowance, reply.result) };
  }
  const waiting = runs.values();
  async function lane(): Promise<void> {
    for (const { job, group, start, completions } of waiting) {
      const own = votes[group] as Vote[];
      let yieldsAt = 0;
      for (const [index, completion] of completions.entries()) {
        const isContinuing = index > 0 && (isBackground(account) || performance.now() < yieldsAt);
        own[start + index] = await check(job, completion, isContinuing);
        if (index === 0) yieldsAt = performance.now() + RUN_PATIENCE_MS;
      }
    }
  }
  await Promise.all(Array.from({ length: Math.min(pool.lanes, runs.length) }, lane));
  return votes;
}
