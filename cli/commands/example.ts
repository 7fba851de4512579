import { fileURLToPath } from "node:url";
import { messageOf } from "../../shared/errors.ts";
import { Rewardline, type ScoreRequest } from "../client/index.ts";
import { openRowFile } from "../scoring/row-file.ts";
import { scoreFile } from "../scoring/score-file.ts";

const EXAMPLE_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2";
const RECOMMENDED_MODEL = "Skywork/Skywork-Reward-V2-Qwen3-0.6B";

/** Scores the example file on a platform that has just started. A failure leaves the platform serving. */
export async function runExample(url: string, key: string, isKeyStored: boolean, signal: AbortSignal): Promise<void> {
  // Relative to the bundle in dist/.
  const path = fileURLToPath(new URL("../examples/answers.jsonl", import.meta.url));
  console.log(`\nScoring examples/answers.jsonl with ${EXAMPLE_MODEL}.`);
  console.log(`It is a small relevance model: it knows whether an answer fits its question, not whether it is true.`);
  console.log(`To train with, start from ${RECOMMENDED_MODEL}.\n`);
  try {
    const options = { scorer: EXAMPLE_MODEL, advantage: "grpo", table: true } as const;
    await scoreFile(new Rewardline({ url, key }), await openRowFile(path, true, signal), options, signal);
  } catch (error) {
    signal.throwIfAborted();
    console.error(`The example could not be scored. ${messageOf(error)}`);
  }
  const request: ScoreRequest = {
    scorer: EXAMPLE_MODEL,
    groups: [
      { prompt: "What causes tides?", completions: ["The pull of the Moon causes tides.", "Bread needs yeast."] },
    ],
  };
  // A key that the operator chose is theirs to keep out of logs.
  const authorization = `"Authorization: Bearer ${isKeyStored ? key : "$REWARDLINE_API_KEY"}"`;
  console.log(`\nTry it yourself:\n\ncurl '${url}/v1/score' -H ${authorization} -d '${JSON.stringify(request)}'\n`);
}
