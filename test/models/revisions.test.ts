import { cpSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { checkpoint, copyOf, floats, model, withConfig, withTensors } from "../support/checkpoints.ts";
import { isolated, runCommand } from "../support/command.ts";
import { dataFolderWith } from "../support/database.ts";
import { startFakeHub } from "../support/fake-hub.ts";
import { KEY, startPlatform } from "../support/platform.ts";

const hub = await startFakeHub();
afterAll(() => hub.close());
const online = () => isolated({ HF_ENDPOINT: hub.url });
const platform = await startPlatform({ env: online() });
const groups = [{ prompt: "Hi", completions: ["Hello"] }];
const retrained = () =>
  withTensors("llama", (tensors) => {
    tensors["score.weight"] = floats([1, 32], Array(32).fill(0.25));
  });

test.for(["llama-bf16-sharded", "roberta", "onnx-bert"])(
  "%s scores the same from the hub as from its folder",
  async (name) => {
    const revision = hub.publish(`org/${name}`, checkpoint(name));
    const [byName, byFolder] = [await platform.score(`org/${name}`, groups), await platform.score(model(name), groups)];
    expect(byName.groups).toEqual(byFolder.groups);
    expect(byName.scorer).toEqual({ ...byFolder.scorer, name: `org/${name}`, revision });
  },
);

test("a revision holds through a restart and a lost cache, until it is pulled", async () => {
  const first = hub.publish("org/moving", checkpoint("llama"));
  const before = await startPlatform({ env: online() });
  const original = await before.score("org/moving", groups);
  await before.stop();
  const second = hub.publish("org/moving", retrained());

  const after = await startPlatform({ env: online(), data: before.data });
  expect(await after.score("org/moving", groups)).toMatchObject({ scorer: original.scorer, groups: original.groups });
  const pull = await runCommand(
    ["models", "pull", "org/moving", "--data", after.data],
    isolated({ REWARDLINE_API_KEY: KEY }),
  );
  expect(pull.stdout).toContain(second);
  const pulled = await after.score("org/moving", groups);
  expect([original.scorer.revision, pulled.scorer.revision]).toEqual([first, second]);
  expect(pulled.groups).not.toEqual(original.groups);
  expect((await after.score(`org/moving@${first}`, groups)).groups).toEqual(original.groups);
  const stale = { expect_fingerprint: original.scorer.fingerprint };
  expect(await after.refusal("org/moving", groups, stale)).toMatchObject({ status: 409, code: "fingerprint_mismatch" });
});

test("a recorded model asks the hub nothing, and a cached one works offline", async () => {
  hub.publish("org/quiet", checkpoint("bert"));
  const first = await startPlatform({ env: online() });
  const { groups: expected } = await first.score("org/quiet", groups);
  await first.stop();
  hub.requests.length = 0;
  const [again, offline] = await Promise.all([
    startPlatform({ env: first.env, data: first.data }),
    startPlatform({ env: { ...first.env, HF_HUB_OFFLINE: "1" } }),
  ]);
  expect((await again.score("org/quiet", groups)).groups).toEqual(expected);
  expect((await offline.score("org/quiet", groups)).groups).toEqual(expected);
  expect(await offline.refusal("org/other")).toMatchObject({
    status: 404,
    message: expect.stringContaining("OFFLINE"),
  });
  expect(hub.requests).toEqual([]);
});

test("a folder that is written to is refused until it is pulled", async () => {
  const folder = copyOf("llama");
  const original = await platform.score(folder, groups);
  cpSync(retrained(), folder, { recursive: true });
  expect(await platform.refusal(folder)).toMatchObject({ status: 409, code: "model_changed" });
  expect((await platform.call("/v1/models/pull", { model: folder })).status).toBe(200);
  const pulled = await platform.score(folder, groups);
  expect(pulled.groups).toEqual((await platform.score(retrained(), groups)).groups);
  expect(pulled.scorer.fingerprint).not.toBe(original.scorer.fingerprint);
});

test("weights are not downloaded for a model that its config rules out", async () => {
  hub.publish("org/chat", withConfig("llama", { architectures: ["LlamaForCausalLM"] }));
  expect(await platform.refusal("org/chat")).toMatchObject({ code: "model_unsupported" });
  expect(hub.requests.filter(({ path }) => /org\/chat\/.*safetensors/.test(path))).toEqual([]);
});

test("a download shows its progress, and health answers meanwhile", async () => {
  hub.publish("org/large", checkpoint("qwen2"));
  const hold = hub.hold(1000, "model.safetensors");
  const scoring = platform.score("org/large", groups);
  await hold.reached;
  const { downloads } = (await platform.call("/v1/models")).body;
  expect(downloads).toMatchObject([{ model: "org/large" }]);
  expect(downloads[0].received_bytes).toBeLessThan(downloads[0].total_bytes);
  expect((await platform.call("/health")).status).toBe(200);
  hold.release();
  await scoring;
  const { models } = (await platform.call("/v1/models")).body;
  expect(models).toContainEqual(expect.objectContaining({ name: "org/large", loaded: true, max_tokens: 2048 }));
});

test("a revision that cannot be stored is an error, and not a score", async () => {
  const data = await dataFolderWith(
    "CREATE TRIGGER no_room BEFORE INSERT ON models BEGIN SELECT RAISE(FAIL, 'database or disk is full'); END",
  );
  const full = await startPlatform({ data });
  expect(await full.refusal(model("llama"))).toMatchObject({ status: 507, code: "storage_failed" });
  expect((await full.call("/v1/models")).body.models).toEqual([]);
});

test("an answer records its settings, and each of them changes the fingerprint", async () => {
  const { scorer } = await platform.score(model("llama"), groups);
  expect(scorer).toMatchObject({
    precision: "fp32",
    max_tokens: 2048,
    template: expect.stringMatching(/^[0-9a-f]{16}$/),
  });
  const others = [
    { format: "raw" },
    { reasoning: "strip" },
    { truncate: true },
    { max_tokens: 99 },
    { activation: "sigmoid" },
  ];
  const fingerprints = new Set([scorer.fingerprint]);
  for (const options of others)
    fingerprints.add((await platform.score(model("llama", options), [])).scorer.fingerprint);
  expect(fingerprints.size).toBe(others.length + 1);
  const spelledOut = model("llama", { format: "chat", truncate: false, activation: null });
  await platform.score(spelledOut, groups, { expect_fingerprint: scorer.fingerprint });
});
