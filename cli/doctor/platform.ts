import { messageOf } from "../../shared/errors.ts";
import { Rewardline, RewardlineError } from "../client/index.ts";
import { Transport } from "../client/transport.ts";
import { keyFromEnvironment } from "../platform/connect.ts";
import type { DataFolder } from "../platform/data-folder.ts";
import { examine, type Finding } from "./finding.ts";

const ANSWER_MS = 20_000;
const IMPATIENT = { retries: 0, overloadWaitMs: 0, outageWaitMs: 0 };

/** The platform that other commands would use: REWARDLINE_URL, or the one that has the data folder. None is started. */
export async function* examinePlatform(
  folder: DataFolder | undefined,
  wakes: boolean,
  signal: AbortSignal,
): AsyncGenerator<Finding> {
  // A killed platform leaves its URL behind, and the key must not go to whatever has that port now.
  const url = process.env.REWARDLINE_URL || (folder?.isInUse() && folder.publishedUrl());
  if (!url) {
    yield { check: "platform", status: "ok", detail: "none is serving, so each command will start its own" };
    yield await examine("key", async () => {
      return keyFromEnvironment() ? "REWARDLINE_API_KEY will be the operator's" : "none is needed until one is serving";
    });
    return;
  }
  const health = await examine("platform", async () => {
    const transport = new Transport({ url, key: undefined, ...IMPATIENT });
    const { origin } = new URL(url);
    const { status } = await inTime((limit) => transport.send<{ status?: string }>("/health", undefined, limit));
    if (status !== "ok") throw new Error(`${origin} does not answer as Rewardline does. Check the URL.`);
    return `${origin} is serving`;
  });
  yield health;
  if (health.status === "fault") return;

  let client: Rewardline | undefined;
  yield await examine("key", async () => {
    const given = keyFromEnvironment();
    const key = given ?? folder?.storedKey();
    if (!key) throw new Error("There is none. Set REWARDLINE_API_KEY.");
    const source = given ? "REWARDLINE_API_KEY" : folder?.keyPath;
    const tried = new Rewardline({ url, key, ...IMPATIENT });
    await inTime((limit) => tried.listModels({ signal: limit })).catch((error: unknown) => {
      if (!(error instanceof RewardlineError) || error.code !== "unauthorized") throw error;
      throw new Error(`${source} is refused. ${error.message} Set REWARDLINE_API_KEY to a key that works.`);
    });
    client = tried;
    return `${source} is accepted`;
  });
  if (client && wakes) yield* examineWorkers(client, signal);
  else if (client)
    yield { check: "workers", status: "note", detail: "Not tried, so that idle pools stay idle. Add --wake." };

  async function inTime<Answer>(ask: (limit: AbortSignal) => Promise<Answer>): Promise<Answer> {
    const timeout = AbortSignal.timeout(ANSWER_MS);
    return ask(AbortSignal.any([signal, timeout])).catch((error: unknown) => {
      if (!timeout.aborted) throw error;
      throw new Error(`No answer came in ${ANSWER_MS / 1000} seconds. Check the URL, and any firewall on the way.`);
    });
  }
}

/** A request with no groups reaches a worker and scores nothing. The edge limits the wait for a cold start. */
async function* examineWorkers(client: Rewardline, signal: AbortSignal): AsyncGenerator<Finding> {
  async function reach(scorer: string, success: string): Promise<Omit<Finding, "check">> {
    try {
      await client.score({ scorer, groups: [] }, { signal });
      return { status: "ok", detail: success };
    } catch (error) {
      // A refusal of this scorer, or of this key's scope, says nothing against the workers.
      const { code, status = 500 } = error as RewardlineError;
      if (status >= 500 && code !== "sandbox_unavailable") throw error;
      return { status: "note", detail: `The scorer ${scorer} is refused. ${messageOf(error)}` };
    }
  }
  yield await examine("verifier workers", () => reach("code", "one answered, and its sandbox starts"));
  yield await examine("model workers", async () => {
    const [model] = (await client.listModels({ signal })).models;
    if (!model) return { status: "note", detail: 'There is no model to try. Run "rewardline models pull" first.' };
    return reach(model.name, `one answered for ${model.name}`);
  });
}
