import { messageOf, RequestError } from "../../shared/errors.ts";
import type { Batch } from "../../shared/schemas/batches.ts";
import type { OpenEndpoint } from "../../shared/worker-protocol.ts";
import type { AccountParts } from "../account/context.ts";
import { randomId } from "../db/ids.ts";
import { listedEvaluation } from "../evaluations/shown-evaluation.ts";
import { type BatchChanges, type BatchRecord, kindOf } from "./batch-records.ts";
import { shownBatch } from "./shown-batch.ts";

/** An event, and how far its delivery has come. */
export interface Notice extends Omit<NonNullable<Batch["webhook"]>, "endpoint"> {
  /** The same in every attempt, so that a receiver can tell a repeat. */
  id: string;
  timestamp: string;
  attempts: number;
}

const RETRY_SECONDS = [5, 60, 300, 1800, 7200, 18_000, 36_000];

export async function openWebhook(name: string, { endpoints }: AccountParts): Promise<OpenEndpoint> {
  const endpoint = await endpoints.open(name, "webhook");
  if (endpoint.secret) return endpoint;
  const message = `webhook: the endpoint ${name} has no secret to sign with. Add it again, with one.`;
  throw new RequestError("invalid_request", message, "webhook");
}

/** It is written together with the status that it tells of. */
export function noticeFor({ webhook }: BatchRecord): Notice | null {
  if (webhook === null) return null;
  return { id: randomId("msg"), timestamp: new Date().toISOString(), attempts: 0, status: "sending", error: null };
}

export async function sendNotice(
  batch: BatchRecord,
  notice: Notice,
  parts: AccountParts,
  signal: AbortSignal,
): Promise<BatchChanges> {
  const { id, timestamp, attempts } = notice;
  const data = batch.task === null ? shownBatch(batch) : listedEvaluation(batch);
  const event = { type: `${kindOf(batch)}.${batch.status}`, timestamp, data };
  const { failure: error } = await openWebhook(batch.webhook ?? "", parts)
    .then((endpoint) => parts.workers.call(randomId("notify"), { type: "notify", endpoint, id, event }, signal))
    .catch((thrown: unknown) => ({ failure: messageOf(thrown) }));
  signal.throwIfAborted();
  const waitSeconds = error === null ? undefined : RETRY_SECONDS[attempts];
  const status = error === null ? "delivered" : waitSeconds ? "sending" : "failed";
  return {
    notice: { ...notice, attempts: attempts + 1, status, error },
    due_at: waitSeconds ? Date.now() + 1000 * waitSeconds : null,
  };
}
