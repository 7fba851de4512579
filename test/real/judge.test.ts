import { beforeAll, describe, expect, test } from "vitest";
import { startPlatform, type TestPlatform } from "../support/platform.ts";

const { REWARDLINE_JUDGE_URL: url, REWARDLINE_JUDGE_KEY: secret, REWARDLINE_JUDGE_MODEL: model } = process.env;

// These check the protocol, and not the model's opinions, so the smallest chat model will do.
describe.skipIf(!url)("a real OpenAI-compatible server at REWARDLINE_JUDGE_URL", () => {
  const prompt = "What is the capital of France?";
  const completions = ["Paris.", "Bread needs yeast."];
  const judge = { type: "judge", endpoint: "real" };
  const held = { structured: true, explain: false, max_tokens: 64 };
  let platform: TestPlatform;

  beforeAll(async () => {
    platform = await startPlatform({ args: ["--allow-private-endpoints"] });
    await platform.call("/v1/endpoints", { name: "real", url, secret, model, max_concurrency: 1, timeout_ms: 300_000 });
  });

  test("it gives ratings that follow the schema", async () => {
    const scores = await platform.scores({ ...judge, ...held, scale: [1, 5], normalize: false }, prompt, completions);
    for (const score of scores) expect([1, 2, 3, 4, 5]).toContain(score);
  });

  test("it gives P(yes) from log-probabilities", async () => {
    const scores = await platform.scores({ ...judge, mode: "yes_no" }, prompt, completions);
    expect(scores.every((score) => score > 0 && score < 1)).toBe(true);
    expect(scores[0]).not.toBe(scores[1]);
  });

  test("it compares in both orders", async () => {
    const [first, second] = await platform.scores({ ...judge, ...held, mode: "pairwise" }, prompt, completions);
    expect(first + second).toBe(1);
  });

  test("it checks a rubric, with several samples", async () => {
    const criteria = [{ criterion: "It names Paris.", weight: 3 }, "It is short."];
    const [{ score, details }] = await platform.results(
      { ...held, type: "rubric", endpoint: "real", criteria, samples: 2 },
      prompt,
      ["Paris."],
    );
    const [named, short] = (details?.criteria ?? []) as { met: number }[];
    expect(score).toBeCloseTo((3 * named.met + short.met) / 4, 12);
  });

  test("a reply that is cut off is null", async () => {
    expect(await platform.results({ ...judge, max_tokens: 2 }, prompt, ["Paris."])).toMatchObject([
      { score: null, error: { code: "unreadable_verdict", message: expect.stringContaining("max_tokens") } },
    ]);
  });

  test.skipIf(!secret)("a wrong key is null, with the server's status", async () => {
    await platform.call("/v1/endpoints", { name: "locked", url, secret: "not-the-key", model });
    expect(await platform.results({ ...judge, endpoint: "locked" }, prompt, ["Paris."])).toMatchObject([
      { score: null, error: { code: "endpoint_failed", message: expect.stringContaining("401") } },
    ]);
  });
});
