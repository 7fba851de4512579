// Takes a batch or an evaluation from a file to its delivered results.
import { resolve } from "node:path";
import type { Dataset } from "../client/index.ts";
import { OPERATOR } from "../commands/account-argument.ts";
import type { JobFlags } from "../commands/batch-options.ts";
import { mappingOf } from "../commands/mapping-options.ts";
import { say } from "../terminal/say.ts";
import { estimateLine, groupsLine } from "./batch-report.ts";
import { type Connection, openJournal } from "./connection.ts";
import type { JobRequest } from "./journal.ts";
import type { JobKind } from "./kinds.ts";
import { type Source, settleCopy, storeSource } from "./source.ts";
import { estimateOf, forget, startOrReattach } from "./start.ts";
import { STANDS_STILL, sayHowToAttach } from "./watch.ts";

export interface JobPlan {
  kind: JobKind;
  /** Of any scorers beside the one that the request expects, so that other weights make another job. */
  fingerprints?: string[];
  request(dataset: Dataset): JobRequest;
  /** What `attach` must be given to deliver the same. */
  attachFlags: string;
  /** Watches it, and writes what it gives. It throws unless the job completes. */
  deliver(id: string): Promise<unknown>;
}

export async function runJob(connection: Connection, source: Source, flags: JobFlags, plan: JobPlan): Promise<void> {
  const { client, signal, command } = connection;
  const { kind, fingerprints } = plan;
  const { journal, account } = await openJournal(connection);
  const beforeStart = (error: unknown): never => {
    if (signal.aborted) {
      say("To go on, run the same command again. Nothing is uploaded or paid for twice.");
      say(`To see what it began: ${command("datasets list")}; ${command(`${kind} list`)}`);
    }
    throw error;
  };
  const stored = await storeSource(connection, journal, source, mappingOf(flags)).catch(beforeStart);
  const { dataset } = stored;

  let isDone = false;
  try {
    const request = plan.request(dataset);
    if (flags.estimate) {
      const estimate = await estimateOf(connection, request);
      for (const warning of estimate.warnings) say(`warning: ${warning}`);
      console.log(`${groupsLine(estimate.groups)}\n${estimateLine(estimate)}`);
      if (account === OPERATOR) say(`The operator's own ${kind} are not charged.`);
    } else {
      const name = typeof source === "string" ? source : resolve(source.path);
      const starting = { source: name, dataset, request, fingerprints, isPaying: account !== OPERATOR };
      const { id } = await startOrReattach(connection, journal, starting).catch(beforeStart);
      if (flags.detach) {
        console.log(id);
        if (connection.isEmbedded) say(STANDS_STILL);
        return sayHowToAttach(connection, { kind, id, attachFlags: plan.attachFlags });
      }
      await plan.deliver(id);
      forget(journal, id);
      if (flags.delete) await client[kind].delete(id, { signal });
    }
    isDone = true;
  } finally {
    await settleCopy(connection, stored, isDone && !!flags.delete);
  }
}
