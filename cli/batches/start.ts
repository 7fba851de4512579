// Starts a batch or an evaluation, or finds the one that the same command started before.
import { randomUUID } from "node:crypto";
import { formatUnits } from "../../shared/money/pricing.ts";
import { hasEnded } from "../../shared/schemas/batches.ts";
import { MAX_MICROS } from "../../shared/schemas/ledger.ts";
import { type Batch, type BatchEstimate, type Dataset, RewardlineError } from "../client/index.ts";
import { say } from "../terminal/say.ts";
import { estimateLine } from "./batch-report.ts";
import { type Connection, ifCode } from "./connection.ts";
import { stateOf } from "./copies.ts";
import type { JobRequest, Journal } from "./journal.ts";
import { kindOf, NOUNS } from "./kinds.ts";

export interface Starting {
  /** The file, URL or dataset that was named. */
  source: string;
  dataset: Dataset;
  /** With the scorer's fingerprint, so that other weights make another batch. */
  request: JobRequest;
  fingerprints?: string[] | undefined;
  isPaying: boolean;
}

export async function startOrReattach(connection: Connection, journal: Journal, starting: Starting): Promise<Batch> {
  const { client, signal } = connection;
  const { source, dataset, request, fingerprints, isPaying } = starting;
  const kind = kindOf(request);
  // The cap cannot change a result, and raising it is how a paused batch goes on.
  const note = await journal.note("run", {
    ...request,
    max_cost_micros: undefined,
    rows: stateOf(dataset),
    ...(fingerprints && { fingerprints }),
  });
  const earlier = note.read()?.batch;
  if (earlier !== undefined) {
    const batch = await client[kind].get(earlier, { signal }).catch(ifCode("not_found"));
    if (batch && batch.status !== "cancelled") return goOn(connection, batch, request);
    say(`${earlier} was ${batch ? "cancelled" : "deleted"}, so this is a new ${NOUNS[kind]}.`);
    note.remove();
  }
  await warnOfOthers(connection, journal, source);
  if (isPaying) await quote(connection, request);
  const entry = note.begin({ key: randomUUID(), source, request });
  const { id } = await create(connection, entry.request, entry.key).catch((error) => {
    if (error instanceof RewardlineError && error.status !== undefined && error.status < 500) note.remove();
    throw error;
  });
  note.write({ ...entry, batch: id });
  const batch = await client[kind].get(id, { signal });
  if (entry.request !== request) return goOn(connection, batch, request);
  say(`Started ${id}.`);
  return batch;
}

export function estimateOf({ client, signal }: Connection, request: JobRequest): Promise<BatchEstimate> {
  return "task" in request
    ? client.evaluations.estimate(request, { signal })
    : client.batches.estimate(request, { signal });
}

function create({ client, signal }: Connection, request: JobRequest, idempotencyKey: string): Promise<Batch> {
  const options = { idempotencyKey, signal };
  return "task" in request ? client.evaluations.create(request, options) : client.batches.create(request, options);
}

/** From now on the command that started this batch starts another. */
export function forget(journal: Journal, id: string): void {
  for (const { note, entry } of journal.runs()) if (entry.batch === id) note.remove();
}

/** Sets the batch running again, under the cap that is asked for now. */
async function goOn({ client, signal }: Connection, batch: Batch, request: JobRequest): Promise<Batch> {
  const jobs = client[kindOf(request)];
  const { id, status } = batch;
  say(`Reattached to ${id}, which is ${status}.`);
  if (status === "failed") batch = await jobs.retry(id, { signal });
  // A cap can be moved and not removed, so the greatest stands for none.
  const cap = request.max_cost_micros ?? MAX_MICROS;
  const isCapMoved = cap !== (batch.max_cost_micros ?? MAX_MICROS);
  if (hasEnded(batch) || (batch.status !== "paused" && !isCapMoved)) return batch;
  // It may end meanwhile.
  const resumed = jobs.resume(id, isCapMoved ? { max_cost_micros: cap } : {}, { signal });
  return (await resumed.catch(ifCode("wrong_status"))) ?? batch;
}

async function quote(connection: Connection, request: JobRequest): Promise<void> {
  const { client, signal } = connection;
  const estimate = await estimateOf(connection, request);
  say(estimateLine(estimate));
  const balance = (await client.billing.balance({ signal }).catch(ifCode("forbidden")))?.balance_micros;
  for (const [name, micros] of Object.entries({ "--max-cost": request.max_cost_micros, "The balance": balance })) {
    if (micros == null || micros >= estimate.cost_micros) continue;
    say(`warning: ${name} is ${formatUnits(micros)}, so the ${NOUNS[kindOf(request)]} may pause before it is done.`);
  }
}

/** A batch that its user stopped watching, to change the file or an option, is still spending. */
async function warnOfOthers({ client, signal, command }: Connection, journal: Journal, source: string): Promise<void> {
  for (const { note, entry } of journal.runs()) {
    if (entry.source !== source || entry.batch === undefined) continue;
    const kind = kindOf(entry.request);
    const other = await client[kind].get(entry.batch, { signal }).catch(ifCode("not_found"));
    if (!other) note.remove();
    else if (!hasEnded(other)) {
      say(`warning: ${other.id}, of other rows or options from ${source}, is still ${other.status}.`);
      say(`To cancel it: ${command(`${kind} cancel ${other.id}`)}`);
    }
  }
}
