// Sends one-completion OpenRLHF calls all at once, as its client does, and checks every reward against /v1/score.
// Usage: npm run bench:burst -- [CALLS...] [--scorer SCORER]...
import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import type { Rewardline } from "../cli/client/index.ts";
import { serve } from "./server.ts";
import { markdown, median } from "./table.ts";

const OPENRLHF = { timeoutMs: 180_000, attempts: 5, pauseMs: 1000 };
const CAUSES: Record<string, string> = { ABORT_ERR: "timeout", EMFILE: "the sender ran out of open files" };
const SAMPLES_A_PROMPT = 8;

interface Sample {
  question: string;
  response: string;
  label: string;
}

export interface Burst {
  seconds: number;
  /** For each call that was answered, with its retries. */
  waitSeconds: number[];
  /** How many attempts failed, by cause. */
  failedAttempts: Record<string, number>;
  unanswered: number;
  wrong: number;
}

/** No two are alike, so that no cache answers for another. A third of them are wrong. */
function sampleAt(index: number): Sample {
  const [boats, arriving] = [100 + Math.floor(index / SAMPLES_A_PROMPT), 17];
  const total = boats + arriving + (index % 3 === 0 ? 1 + (index % SAMPLES_A_PROMPT) : 0);
  return {
    question: `There are ${boats} boats in the harbour, and ${arriving} more arrive. How many are there now?`,
    response:
      `This is attempt ${index % SAMPLES_A_PROMPT}. The harbour starts with ${boats} boats, and none of them leaves. ` +
      `Adding those that arrive gives ${boats} + ${arriving} = ${total}.\n\nThe answer is \\boxed{${total}}.`,
    label: `${boats + arriving}`,
  };
}

/** Each attempt has a connection of its own. */
async function post(url: string, body: string): Promise<number> {
  const headers = { "content-type": "application/json" };
  const signal = AbortSignal.timeout(OPENRLHF.timeoutMs);
  // An error after the answer has begun shows when its body is read.
  const sending = request(url, { method: "POST", agent: false, headers, signal }).on("error", () => {});
  const [response] = await once(sending.end(body), "response");
  const answer = await text(response);
  if (response.statusCode !== 200) throw new Error(`${response.statusCode} ${JSON.parse(answer).error.code}`);
  return JSON.parse(answer).rewards[0];
}

/** `url` is the route's, with its query. */
export async function burst(url: string, client: Rewardline, scorer: string, calls: number): Promise<Burst> {
  const samples = Array.from({ length: calls }, (_, index) => sampleAt(index));
  const failedAttempts: Record<string, number> = {};
  const waitSeconds: number[] = [];
  const startedAt = performance.now();
  const elapsed = (): number => (performance.now() - startedAt) / 1000;

  async function call({ question, response, label }: Sample): Promise<number | undefined> {
    const prompt = `<|im_start|>user\n${question}<|im_end|>\n<|im_start|>assistant\n`;
    const body = JSON.stringify({ query: [`${prompt}${response}<|im_end|>`], prompts: [prompt], labels: [label] });
    for (let attempt = 0; attempt < OPENRLHF.attempts; attempt++) {
      try {
        const reward = await post(url, body);
        waitSeconds.push(elapsed());
        return reward;
      } catch (error) {
        const { code, message } = error as NodeJS.ErrnoException;
        const cause = CAUSES[code ?? ""] ?? code ?? message;
        failedAttempts[cause] = (failedAttempts[cause] ?? 0) + 1;
        await sleep(OPENRLHF.pauseMs);
      }
    }
    return undefined;
  }

  const rewards = await Promise.all(samples.map(call));
  const seconds = elapsed();
  const { groups } = await client.score({
    scorer,
    groups: samples.map(({ question, response, label }) => ({
      prompt: question,
      completions: [response],
      reference: label,
    })),
  });
  const wrong = rewards.filter((reward, index) => reward !== undefined && reward !== groups[index]?.results[0]?.score);
  return { seconds, waitSeconds, failedAttempts, unanswered: calls - waitSeconds.length, wrong: wrong.length };
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { scorer: { type: "string", multiple: true, default: ["math", "cross-encoder/ms-marco-MiniLM-L6-v2"] } },
  });
  const table = [["Scorer", "Calls", "Seconds", "Median wait, s", "Failed attempts", "Unanswered", "Wrong"]];
  for (const calls of positionals.length > 0 ? positionals.map(Number) : [2000]) {
    for (const scorer of values.scorer) {
      const { client, url, key, stop } = await serve([]);
      try {
        // A model's download is not part of a burst.
        await client.score({ scorer, groups: [] });
        const query = new URLSearchParams({ scorer, key });
        const done = await burst(`${url}/openrlhf/get_reward?${query}`, client, scorer, calls);
        const causes = Object.entries(done.failedAttempts).map(([cause, count]) => `${count} (${cause})`);
        const times = [done.seconds, median(done.waitSeconds)].map((seconds) => seconds.toFixed(1));
        table.push([scorer, `${calls}`, ...times, causes.join(", ") || "0", `${done.unanswered}`, `${done.wrong}`]);
        if (done.unanswered + done.wrong > 0) process.exitCode = 1;
      } finally {
        await stop();
      }
    }
  }
  console.log(markdown(table));
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await main();
