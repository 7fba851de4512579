import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkpoint, published, readJson, renamed } from "../support/checkpoints.ts";
import { isolated, jsonLines, runCommand } from "../support/command.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { scratchFolder } from "../support/scratch.ts";

const platform = await startPlatform({ args: ["--memory", "1G"] });
const env = isolated({ REWARDLINE_URL: platform.url, REWARDLINE_API_KEY: KEY });
const rewardline = (...args: string[]) => runCommand(args, env);

test("inspect shows the format, the memory, and a sample's text, tokens and reads", async () => {
  const sample = ["--prompt", "Why?", "--step", "a", "--step", "\x1b[2J\x9b"];
  const { status, stdout } = await rewardline("models", "inspect", published("qwen-math-prm"), ...sample);
  expect(status).toBe(0);
  expect(stdout).toMatch(/format +qwen-math-prm, by its architecture, Qwen2ForProcessRewardModel\n/);
  expect(stdout).toMatch(/memory +\d+ MiB.*the budget is 1,024 MiB\n/);
  expect(stdout).toContain("<|im_start|>user\\nWhy?<|im_end|>\\n<|im_start|>assistant\\na<extra_0>\\u001b[2J");
  expect(stdout.match(/.*<- read.*/g)).toEqual(
    [1, 2].map((step) => expect.stringMatching(`"<extra_0>" +<- read for step ${step}$`)),
  );
  expect(stdout.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  expect((await platform.call("/v1/models")).body.models).toEqual([]);
});

test.for(["llama", "deberta-v3"])("inspect gives the ids that transformers gives %s", async (name) => {
  const { group } = readJson("test/fixtures/cases.json").find((each) => each.name === "single");
  const sample = JSON.stringify({ prompt: group.prompt, completion: group.completions[0] });
  const { stdout } = await rewardline("models", "inspect", checkpoint(name), "--sample", sample, "--json");
  const [{ ids }] = readJson(`test/fixtures/references/${name}.json`).cases.single;
  const [{ tokens, reads }] = JSON.parse(stdout).passages;
  expect(tokens.map(({ id }) => id)).toEqual(ids);
  expect(reads).toEqual([{ position: name === "llama" ? ids.length - 1 : 0 }]);
});

test("a description can be tried, pulled and dropped", async () => {
  const folder = renamed(published("math-shepherd-mistral-7b-prm"), "mine");
  const file = join(scratchFolder(), "description.json");
  writeFileSync(file, '\uFEFF{"format": "math-shepherd"}\r\n');
  const formatAfter = async (...args: string[]) =>
    jsonLines((await rewardline("models", ...args, "--json")).stdout)[0].format;
  expect((await rewardline("models", "inspect", folder)).stdout).toContain("no reward head");
  expect(await formatAfter("inspect", folder, "--description", file)).toBe("math-shepherd");
  expect(await formatAfter("pull", folder, "--description", file)).toBe("math-shepherd");
  expect(await formatAfter("pull", folder)).toBe("math-shepherd");
  expect(await formatAfter("inspect", folder)).toBe("math-shepherd");
  expect(await formatAfter("pull", folder, "--no-description")).toBe("language-model");

  writeFileSync(file, '{"step": {}}');
  expect(await rewardline("models", "pull", folder, "--description", file)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("step: this field is unknown"),
  });
});

test("the example marks the step whose arithmetic is wrong, and no other", async () => {
  const args = ["score", "examples/solutions.jsonl", "--scorer", "./examples/toy-prm", "--table"];
  const { stdout } = await rewardline(...args);
  expect(stdout.match(/first weak.*/g)).toEqual(["first weak step 2: 7 * 6 = 48"]);
  expect(stdout.match(/step \d:/g)).toHaveLength(8);
  expect((await rewardline(...args, "--threshold", "0")).stdout).not.toContain("weak");
});
