import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { readHubSettings } from "../../gpu-workers/hub/settings.ts";
import {
  CONTENTS,
  expectWeights,
  MODEL,
  NESTED,
  publishedModel,
  WEIGHT_BYTES,
  WEIGHTS,
  WEIGHTS_OID,
  write,
} from "./published-model.ts";

vi.mock("node:fs/promises", async (original) => {
  const real = await original<typeof import("node:fs/promises")>();
  return { ...real, symlink: vi.fn(real.symlink) };
});

test.each([
  [{ HF_HUB_CACHE: "/a", HF_HOME: "/b", XDG_CACHE_HOME: "/c" }, "/a"],
  [{ HF_HOME: "/b", XDG_CACHE_HOME: "/c" }, "/b/hub"],
  [{ HF_HOME: "", XDG_CACHE_HOME: "/c" }, "/c/huggingface/hub"],
  [{ HF_HOME: "~/hf" }, join(homedir(), "hf/hub")],
  [{}, join(homedir(), ".cache/huggingface/hub")],
])("finds the cache from %j", (env, cache) => {
  expect(readHubSettings(env).cache).toBe(resolve(cache));
});

test("reads HF_HUB_OFFLINE as huggingface_hub does", () => {
  const values = ["1", "true", "YES", "On", "0", "false", "", undefined];
  expect(values.filter((HF_HUB_OFFLINE) => readHubSettings({ HF_HUB_OFFLINE }).offline)).toEqual(values.slice(0, 4));
});

test("lays files out as huggingface_hub does", async () => {
  const { hub, repo, commit } = await publishedModel();
  const snapshot = await hub.open(MODEL, "main");
  expect(snapshot).toMatchObject({ revision: commit, folder: join(repo, "snapshots", commit) });
  expect(snapshot.files).toEqual(Object.keys(CONTENTS));
  await snapshot.fetch(snapshot.files);

  expectWeights(snapshot);
  expect(readFileSync(join(snapshot.folder, NESTED), "utf8")).toBe("notes");
  expect(readFileSync(join(repo, "refs/main"), "utf8")).toBe(commit);
  expect(readlinkSync(join(snapshot.folder, WEIGHTS))).toBe(join("../../blobs", WEIGHTS_OID));
  const git_hash_object = "ce013625030ba8dba906f756967f9e9ca394464a";
  expect(readlinkSync(join(snapshot.folder, "config.json"))).toBe(join("../../blobs", git_hash_object));
  expect(readdirSync(join(repo, "blobs"))).toHaveLength(4);
});

test("follows a branch that moved, keeps the old commit, and downloads only what changed", async () => {
  const { hub, fake, source, commit, ranges } = await publishedModel();
  await (await hub.open(MODEL, "main")).fetch([WEIGHTS, "config.json"]);
  write(join(source, "config.json"), "changed");
  const moved = fake.publish(MODEL, source);
  const snapshot = await hub.open(MODEL, "main");
  await snapshot.fetch([WEIGHTS, "config.json"]);

  expectWeights(snapshot);
  expect(ranges()).toHaveLength(1);
  expect((await hub.cached(MODEL, "main"))?.revision).toBe(moved);
  expect(readFileSync(join(snapshot.folder, "config.json"), "utf8")).toBe("changed");
  expect(readFileSync(join((await hub.open(MODEL, commit)).folder, "config.json"), "utf8")).toBe("hello\n");
});

test("writes a ref for a name with slashes, and none for a commit", async () => {
  const { hub, fake, source, repo, commit } = await publishedModel();
  await hub.open(MODEL, commit);
  expect(existsSync(join(repo, "refs"))).toBe(false);
  const proposed = fake.publish(MODEL, source, "refs/pr/1");
  await hub.open(MODEL, "refs/pr/1");
  expect(readFileSync(join(repo, "refs/refs/pr/1"), "utf8")).toBe(proposed);
});

test("uses no network for what is cached, nor for anything when offline", async () => {
  const { hub, fake, connect, commit } = await publishedModel();
  const online = await hub.open(MODEL, "main");
  expect(await hub.cached(MODEL, "main")).toBeUndefined();
  await online.fetch([WEIGHTS, NESTED]);
  fake.requests.length = 0;

  await online.fetch([WEIGHTS]);
  const offline = connect({ HF_HUB_OFFLINE: "1" });
  for (const snapshot of [await hub.cached(MODEL, commit), await offline.open(MODEL, "main")]) {
    expect(snapshot).toMatchObject({ revision: commit, files: [NESTED, WEIGHTS] });
    await snapshot?.fetch([WEIGHTS]);
    await expect(snapshot?.fetch(["config.json"])).rejects.toMatchObject({ code: "model_not_found" });
  }
  expect(await hub.cached("acme/other", "main")).toBeUndefined();
  await expect(offline.open(MODEL, "v2")).rejects.toMatchObject({
    code: "model_not_found",
    message: expect.stringContaining("HF_HUB_OFFLINE"),
  });
  expect(fake.requests).toEqual([]);
});

test("treats a link whose blob was deleted as missing, and repairs it", async () => {
  const { hub, blob } = await publishedModel();
  const snapshot = await hub.open(MODEL, "main");
  await snapshot.fetch([WEIGHTS, "config.json"]);
  rmSync(blob);
  expect((await hub.cached(MODEL, "main"))?.files).toEqual(["config.json"]);
  await snapshot.fetch([WEIGHTS]);
  expectWeights(snapshot);
});

test.each([
  ["moves a new blob", false],
  ["copies a blob that was already there", true],
])("without symlinks, %s into the snapshot", async (_, existing) => {
  const { hub, blob } = await publishedModel();
  vi.mocked(symlink).mockRejectedValue(Object.assign(new Error("not permitted"), { code: "EPERM" }));
  onTestFinished(() => void vi.mocked(symlink).mockReset());
  if (existing) write(blob, WEIGHT_BYTES);
  const snapshot = await hub.open(MODEL, "main");
  await snapshot.fetch([WEIGHTS]);
  expectWeights(snapshot);
  expect(lstatSync(join(snapshot.folder, WEIGHTS)).isFile()).toBe(true);
  expect(existsSync(blob)).toBe(existing);
});
