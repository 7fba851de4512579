import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  checkpoint,
  editJson,
  model,
  published,
  readJson,
  readTensors,
  renamed,
  writeTensors,
} from "../support/checkpoints.ts";
import { isolated } from "../support/command.ts";
import { account, dataFolderWith } from "../support/database.ts";
import { startFakeHub } from "../support/fake-hub.ts";
import { expectResults } from "../support/parity.ts";
import { startPlatform } from "../support/platform.ts";

const platform = await startPlatform();
const { entries } = readJson("test/fixtures/references/formats.json");
const entry = (name: string) => entries.find((each) => each.name === name);
const SHEPHERD = "math-shepherd-mistral-7b-prm";

/** A copy that neither its name nor its architecture gives away. */
function anonymous(source: string, { config = {}, description = undefined as unknown, name = "mine" } = {}) {
  const folder = renamed(published(source), name);
  editJson(join(folder, "config.json"), config);
  if (description) writeFileSync(join(folder, "rewardline.json"), JSON.stringify(description));
  return folder;
}

describe("a description", () => {
  test("names a head's tensors, a marker and a read-out", async () => {
    const description = {
      head: ["critic.in", "relu", "critic.out"],
      labels: ["wrong", "right"],
      system: "Please reason step by step, and put your final answer within \\boxed{}.",
      steps: { marker: "<extra_0>" },
      activation: "softmax",
      label: "right",
    };
    const folder = anonymous("qwen-math-prm", { config: { architectures: ["MyCritic"] }, description });
    const tensors = Object.entries(readTensors(join(folder, "model.safetensors")));
    const moved = tensors.map(([name, tensor]) => [
      name.replace("score.0", "critic.in").replace("score.2", "critic.out"),
      tensor,
    ]);
    writeTensors(join(folder, "model.safetensors"), Object.fromEntries(moved));
    await expectResults(platform, folder, entry("Qwen2.5-Math-PRM"));
  });

  test.for(["Math-Shepherd", "Skywork-o1-Open-PRM", "RLHFlow's PRM", "trl-mistral", "OpenRLHF"])(
    "as inspect writes it out gives the scores of %s",
    async (name) => {
      const source = entry(name).scorer.model;
      const { description } = (await platform.call("/v1/models/inspect", { scorer: published(source) })).body;
      await expectResults(platform, anonymous(source, { description }), entry(name));
    },
  );

  test("can start from a published format, and change a part of it", async () => {
    const folder = anonymous("trl-mistral", { description: { format: "trl-prm", steps: { marker: "\n\n" } } });
    writeFileSync(join(folder, "training_args.bin"), "not read");
    await expectResults(platform, folder, entry("trl-mistral"));
  });

  test("gives a model with one score a template of its own", async () => {
    const folder = renamed(checkpoint("llama"), "mine");
    writeFileSync(
      join(folder, "rewardline.json"),
      '\uFEFF{"template": "Q: {{ prompt }}\\nA: {{ completion }}", "bos": true}\r\n',
    );
    expect(await platform.scores(folder, "Hi", ["Hello"])).toEqual(
      await platform.scores(model("llama", { format: "raw" }), "<|begin_of_text|>Q: Hi\nA:", [" Hello"]),
    );
  });

  test("drops an inherited system message for its own template", async () => {
    const description = { format: "qwen-math-prm", template: "{{ prompt }}: {{ completion }}" };
    const sample = { prompt: "Q", completion: "A" };
    const { body } = await platform.call("/v1/models/inspect", {
      scorer: anonymous("qwen-math-prm", { description }),
      sample,
    });
    expect(body.passages[0].text).toBe("Q: A<extra_0>");
  });

  test("frames an encoder's template once", async () => {
    const scores = ["[CLS]{{ completion }}[SEP]", "{{ completion }}"].map((template) => {
      const folder = renamed(checkpoint("bert"), "mine");
      writeFileSync(join(folder, "rewardline.json"), JSON.stringify({ template }));
      return platform.scores(folder, "Hi", ["Hello"]);
    });
    expect(await scores[0]).toEqual(await scores[1]);
  });

  test("is refused when two labels are one token", async () => {
    const folder = anonymous(SHEPHERD, { description: { format: "math-shepherd", label_tokens: [" +", " +"] } });
    expect(await platform.refusal(folder)).toMatchObject({ message: expect.stringContaining("same token") });
  });

  test("is refused when it takes the softmax of one output", async () => {
    const folder = renamed(checkpoint("bert"), "mine");
    writeFileSync(join(folder, "rewardline.json"), JSON.stringify({ activation: "softmax", label: 0 }));
    expect(await platform.refusal(folder)).toMatchObject({ status: 422, message: expect.stringContaining("softmax") });
  });

  test("is part of its model, which cannot change unnoticed", async () => {
    const folder = anonymous("trl-qwen2");
    await platform.scores(folder, "Hi", ["Hello"]);
    writeFileSync(join(folder, "rewardline.json"), '{"format": "trl-prm", "label": 0}');
    expect(await platform.refusal(folder)).toMatchObject({ status: 409, code: "model_changed" });
  });

  test.for<[object, string]>([
    [{ haed: ["score"] }, "haed"],
    [{ format: "qwen" }, "qwen-math-prm"],
    [{ head: ["v_head"] }, "v_head.weight is missing"],
    [{ head: ["score.0"] }, "no place for the tensors score.2"],
    [{}, '"head" or "label_tokens"'],
    [{ format: "qwen-math-prm", labels: ["one"] }, "2 outputs"],
    [{ format: "qwen-math-prm", steps: { marker: "<extra_9>" } }, "<extra_9>"],
    [{ format: "qwen-math-prm", label_tokens: ["+"] }, "exclude each other"],
    [{ format: "qwen-math-prm", label: 2 }, '"label" does not fit its outputs'],
    [{ format: "qwen-math-prm", weights: [1, 2, 3] }, '"weights" does not fit its outputs'],
    [{ format: "qwen-math-prm", std: 2 }, '"std" with no "mean"'],
    [{ head: ["score.0", "score.2"], steps: {} }, "marker"],
    [{ head: ["score.0", "score.2"], template: "{{ answer }}" }, "answer"],
  ])("%j is refused", async ([description, named]) => {
    const folder = anonymous("qwen-math-prm", { description });
    expect(await platform.refusal(folder)).toMatchObject({ status: 422, message: expect.stringContaining(named) });
    expect(JSON.stringify((await platform.call("/v1/models")).body)).not.toContain(folder);
  });
});

test.for<[string, () => string]>([
  ["Math-Shepherd under another name", () => anonymous(SHEPHERD)],
  [
    "the policy that was trained with Math-Shepherd",
    () => anonymous(SHEPHERD, { name: "math-shepherd-mistral-7b-rl" }),
  ],
  ["a policy tuned on Math-Shepherd", () => anonymous(SHEPHERD, { name: "llama-sft-math-shepherd" })],
  ["a policy trained with RLHFlow's PRM", () => anonymous(SHEPHERD, { name: "rlhflow-policy-with-prm" })],
  ["a value head on a language model", () => anonymous("skywork", { config: { architectures: ["Qwen2ForCausalLM"] } })],
  ["an architecture of its own", () => anonymous("qwen-math-prm", { config: { architectures: ["MyCritic"] } })],
  ["OpenRLHF's critic", () => anonymous("openrlhf", { config: { architectures: ["CriticModel"] } })],
  [
    "a token classifier for another task",
    () => anonymous("trl-qwen2", { config: { id2label: { 0: "O", 1: "NAME" } } }),
  ],
])("%s is not guessed at", async ([, make]) => {
  expect(await platform.refusal(make())).toMatchObject({
    status: 422,
    message: expect.stringContaining("rewardline.json"),
  });
});

test("a description that is pulled with a model holds for every account, through restarts and pulls", async () => {
  const hub = await startFakeHub();
  hub.publish("org/mine", published(SHEPHERD));
  const options = { data: await dataFolderWith(...account("customer")), env: isolated({ HF_ENDPOINT: hub.url }) };
  const first = await startPlatform(options);
  const description = { format: "math-shepherd" };
  expect((await first.call("/v1/models/pull", { model: "org/mine", description })).body).toMatchObject({ description });
  await first.call("/v1/offers", { model: "org/mine" });
  await first.stop();

  const second = await startPlatform(options);
  const asCustomer = {
    score: async (scorer, groups) => (await second.call("/v1/score", { scorer, groups }, { key: "customer" })).body,
  };
  await expectResults(asCustomer, "org/mine", entry("Math-Shepherd"));
  await second.call("/v1/models/pull", { model: "org/mine" });
  await expectResults(second, "org/mine", entry("Math-Shepherd"));
  await second.call("/v1/models/pull", { model: "org/mine", description: false });
  expect(await second.refusal("org/mine")).toMatchObject({ status: 422 });
  await hub.close();
});

describe("a head with several outputs", () => {
  const { group } = readJson("test/fixtures/cases.json").find(({ name }) => name === "single");
  const [helpful, correct, verbose] = readJson("test/fixtures/references/modernbert-three-outputs.json").cases.single[0]
    .logits;
  const sigmoid = (logit: number) => 1 / (1 + Math.exp(-logit));

  test.for<[object, number]>([
    [{ label: "correct" }, correct],
    [{ weights: [0.3, 0.7, -0.1] }, 0.3 * helpful + 0.7 * correct - 0.1 * verbose],
    [{ weights: { verbose: -1, helpful: 2 }, activation: "sigmoid" }, 2 * sigmoid(helpful) - sigmoid(verbose)],
  ])("is scored by %j, and returns them all", async ([options, expected]) => {
    const { scorer, groups } = await platform.score(model("modernbert-three-outputs", options), [group]);
    expect(scorer.labels).toEqual(["helpful", "correct", "verbose"]);
    const logits = [helpful, correct, verbose].map((logit) => expect.closeTo(logit, 3));
    expect(groups[0].results[0]).toMatchObject({ score: expect.closeTo(expected, 3), details: { logits } });
  });

  test.for([[1, 2], { helpfull: 1 }, {}].map((weights) => ({ weights })))("refuses %j", async (options) => {
    expect(await platform.refusal(model("modernbert-three-outputs", options))).toMatchObject({
      param: "scorer.weights",
    });
  });
});
