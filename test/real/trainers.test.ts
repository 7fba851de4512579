import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { checkpoint, readJson } from "../support/checkpoints.ts";
import { startProcess } from "../support/command.ts";
import { KEY, startPlatform } from "../support/platform.ts";

// The `slime` on PyPI is another project, so slime's route is tested by its request's shape alone.
const FOLDER = resolve(".cache/trainer-clients");
const python = `${FOLDER}/bin/python`;
if (!existsSync(python)) execFileSync("python3", ["-m", "venv", FOLDER]);
const install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--only-binary", ":all:"];
execFileSync(python, [...install, "--no-deps", "openrlhf==0.11.2", "verl==0.9.1"]);
execFileSync(python, [...install, "--no-warn-conflicts", "aiohttp==3.14.5", "requests"]);

const platform = await startPlatform();
const address = `rewardline:${KEY}@${new URL(platform.url).host}`;
const llama = checkpoint("llama");
const [{ ids, logits }] = readJson("test/fixtures/references/llama.json").cases.plain;
const logit = expect.closeTo(logits[0], 4);

async function run(client: string, job: object) {
  const { child, ended } = startProcess(python, ["test/real/trainers.py", client]);
  child.stdin.end(JSON.stringify(job));
  const { status, stdout, stderr } = await ended;
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

const chatMl = (question: string) => `<|im_start|>user\n${question}<|im_end|>\n<|im_start|>assistant\n`;
const sample = (question: string, response: string, label: unknown = 32) => ({
  prompt: chatMl(question),
  response: `${response}<|im_end|>`,
  label,
});

test("OpenRLHF's rollouts get floats from a saved recipe, also when it has cut the prompt", async () => {
  const components = { correct: "math", quality: llama };
  await platform.call("/v1/scorers", {
    name: "gated",
    scorer: { type: "recipe", components, formula: "correct > 0 ? quality : -3" },
  });
  const outputs = await run("openrlhf", {
    url: `http://${address}/openrlhf/get_reward?scorer=gated&on_error=-5&truncate=true`,
    prompt_limit: 150,
    samples: [
      sample("What is 12 + 20?", "The answer is 32."),
      sample(`${"Think well. ".repeat(50)}Is it \\boxed{32}?`, "I cannot say."),
      sample("What is 12 + 20?", "32", null),
    ],
  });
  expect(outputs).toMatchObject([
    { reward: [logit], types: ["float"], extra_logs: { reward_substituted: [0], "component/quality": [logit] } },
    { reward: [-3], types: ["float"], extra_logs: { reward_substituted: [0], "component/correct": [0] } },
    { reward: [-5], types: ["float"], extra_logs: { reward_substituted: [1] }, scores: [0] },
  ]);
});

test("2,000 of OpenRLHF's rollouts at once, over two URLs, are all answered", async () => {
  const url = `${platform.url}/openrlhf/get_reward?scorer=math&key=${KEY}`;
  const samples = Array.from({ length: 2000 }, (_, index) =>
    sample("Count.", `\\boxed{${index + (index % 2)}}`, index),
  );
  const outputs = await run("openrlhf", { url: `${url},${url}`, prompt_limit: 150, samples });
  expect(outputs.map(({ reward }) => reward)).toEqual(samples.map((_, index) => [1 - (index % 2)]));
});

const turn = (role: string, text: string) => `<|start_header_id|>${role}<|end_header_id|>\n\n${text}<|eot_id|>`;
const text =
  turn("system", "Cutting Knowledge Date: December 2023\nToday Date: 26 Jul 2024\n\n") +
  turn("user", "What is 12 + 20?") +
  turn("assistant", "The answer is 32.");

test("verl's vLLM client gets PyTorch's logit", async () => {
  expect(await run("verl_vllm", { address, model: llama, text })).toEqual({ reward_score: logit });
  const withOptions = { address: `${address}/classify?on_error=-5#`, model: llama, text: text.repeat(100) };
  expect(await run("verl_vllm", withOptions)).toEqual({ reward_score: -5 });
});

test("verl's SGLang client gets PyTorch's logit", async () => {
  const answers = await run("verl_sglang", { address: `${address}/classify?model=${llama}#`, text, ids });
  expect(answers).toMatchObject([{ embedding: [logit] }, { embedding: [logit] }]);
});
