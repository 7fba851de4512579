import { readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "vitest";
import { checkpoint, floats, model, published, withTensors } from "../support/checkpoints.ts";
import { isolated } from "../support/command.ts";
import { newCustomer, withKey } from "../support/customers.ts";
import { withJobs } from "../support/jobs.ts";
import { expectParity } from "../support/parity.ts";
import { KEY, startPlatform, type TestPlatform } from "../support/platform.ts";
import { filesIn, filesWith } from "../support/scratch.ts";
import { BUCKET, READER, s3Test, startSeaweed } from "../support/seaweed.ts";

const args = ["--allow-private-endpoints"];
const groups = [{ prompt: "Hi", completions: ["Hello"] }];
const [store, platform] = await Promise.all([startSeaweed(), startPlatform({ args })]);

async function addBucket({ url }: TestPlatform, changes = {}) {
  await withKey(url, KEY).ok("/v1/buckets", store.bucket({ ...READER, ...changes }));
}
if (store) await addBucket(platform);

s3Test("S3: a sharded checkpoint matches transformers, and only its needed files are fetched", async () => {
  const url = await store.putFolder("sharded", checkpoint("llama-bf16-sharded"));
  await store.put("sharded/optimizer.pt", "state");
  await store.put("sharded-2/config.json", "another checkpoint's");
  await expectParity(platform, `${url}/`, "test/fixtures/references/llama-bf16-sharded.json");
  const { scorer } = await platform.score(url, groups);
  expect(scorer).toEqual({ ...(await platform.score(model("llama-bf16-sharded"), groups)).scorer, name: url });
  const cached = filesIn(platform.env.HF_HOME).map((path) => basename(path));
  expect(cached).toContain("config.json");
  expect(cached).not.toContain("optimizer.pt");
});

s3Test("S3: a prefix serves as a reference model and as a tokenizer, and can be inspected", async () => {
  const [policy, reference] = [published("policy"), published("policy-reference")];
  const url = await store.putFolder("reference", reference);
  const implicit = (reference_model: string) => ({ type: "model", model: policy, implicit: { reference_model } });
  const counting = (tokenizer: string) => ({ type: "recipe", formula: "tokens", tokenizer });
  for (const scorerOf of [implicit, counting]) {
    const { groups: expected } = await platform.score(scorerOf(reference), groups);
    expect(expected[0].results[0].error).toBeNull();
    expect((await platform.score(scorerOf(url), groups)).groups).toEqual(expected);
  }
  const inspect = (scorer: string) => withKey(platform.url, KEY).ok("/v1/models/inspect", { scorer });
  const bert = await store.putFolder("bert", checkpoint("bert"));
  expect(await inspect(bert)).toEqual({ ...(await inspect(checkpoint("bert"))), name: bert });
});

s3Test("S3: a prefix or a bucket that is not there is named", async () => {
  expect(await platform.refusal(`s3://${BUCKET}/nothing`)).toMatchObject({ code: "model_not_found" });
  expect((await platform.refusal("s3://unknown/model")).message).toContain("rewardline buckets add");
  expect(await platform.refusal("s3://")).toMatchObject({ code: "invalid_request" });
});

s3Test("S3: an account cannot name a checkpoint, even in a bucket of its own", async () => {
  const url = await store.putFolder("private", checkpoint("llama"));
  const customer = await newCustomer(platform);
  await customer.ok("/v1/buckets", store.bucket());
  for (const scorer of [url, { type: "recipe", formula: "tokens", tokenizer: url }]) {
    expect((await customer.call("/v1/score", { scorer, groups })).status).toBe(403);
  }
});

s3Test("S3: an offer keeps its weights through restarts and lost caches, and shows accounts no URL", async () => {
  const url = await store.putFolder("hidden-name", checkpoint("llama"));
  const env = isolated();
  let own = await startPlatform({ args, env });
  const operator = () => withKey(own.url, KEY);
  await addBucket(own);
  expect((await operator().call("/v1/offers", { model: url })).body.error.param).toBe("name");
  await operator().ok("/v1/offers", { model: url, name: "acme/reward" });
  const { key } = await newCustomer(own);
  const seen: string[] = [];
  async function ask(path = "/v1/score", body: unknown = { scorer: "acme/reward", groups }) {
    const answer = await withKey(own.url, key).call(path, body ?? undefined);
    seen.push(answer.text);
    return answer.body;
  }
  async function restart({ keepsCache = false } = {}) {
    seen.push((await own.stop()).stderr);
    if (!keepsCache) rmSync(join(env.HF_HOME, "assets"), { recursive: true, force: true });
    own = await startPlatform({ args, env, data: own.data });
  }
  const first = await ask();
  const same = { groups: (await platform.score(model("llama"), groups)).groups, scorer: first.scorer };
  expect(first).toMatchObject(same);

  await store.put("hidden-name/README.md", "A file that scoring does not read.");
  await restart();
  const jobs = withJobs(own.url, key);
  const batch = await jobs.completed({ dataset: await jobs.dataset(groups), scorer: "acme/reward" });
  expect([batch.scorer, batch.lines[0].results]).toEqual([first.scorer, same.groups[0].results]);
  seen.push(JSON.stringify(batch));

  const retrained = withTensors("llama", (tensors) => {
    tensors["score.weight"] = floats([1, 32], Array(32).fill(0.25));
  });
  await store.put("hidden-name/model.safetensors", readFileSync(join(retrained, "model.safetensors")));
  await operator().ok(`/v1/buckets/${BUCKET}`, undefined, { method: "DELETE" });
  await restart({ keepsCache: true });
  expect(await ask()).toMatchObject(same);

  await addBucket(own, { secret_access_key: "wrong" });
  await restart();
  expect((await ask()).error).toMatchObject({ code: "bucket_refused", message: expect.stringContaining("operator") });
  expect((await own.refusal("acme/reward")).message).toContain("secret access key is wrong");

  await addBucket(own);
  await expect.poll(async () => (await ask()).error.code, { timeout: 30_000 }).toBe("model_changed");
  await operator().ok("/v1/models/pull", { model: url });
  const moved = (await platform.score(retrained, groups)).groups;
  expect(moved).not.toEqual(same.groups);
  expect((await own.score("acme/reward", groups)).groups).toEqual(moved);

  for (const path of ["/v1/models", "/v1/prices", "/v1/usage", "/v1/ledger"]) await ask(path, null);
  seen.push((await own.stop()).stderr);
  for (const hidden of ["hidden-name", BUCKET, READER.secret_access_key]) expect(seen.join()).not.toContain(hidden);
  expect(filesWith(READER.secret_access_key, own.data, env.HF_HOME)).toEqual([]);
});
