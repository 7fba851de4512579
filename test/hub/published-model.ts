import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { Hub, type Snapshot } from "../../gpu-workers/hub/hub.ts";
import type { Environment } from "../../gpu-workers/hub/settings.ts";
import { startFakeHub } from "../support/fake-hub.ts";

export const MODEL = "acme/judge";
export const WEIGHTS = "model.safetensors";
export const NESTED = "extra files/notes #1.txt";
/** Never repeats, so bytes at a wrong offset cannot pass for the right ones. */
export const WEIGHT_BYTES = createHash("shake256", { outputLength: 200_000 }).update("weights").digest();
export const WEIGHTS_OID = createHash("sha256").update(WEIGHT_BYTES).digest("hex");
export const CONTENTS = { "config.json": "hello\n", empty: "", [NESTED]: "notes", [WEIGHTS]: WEIGHT_BYTES };

export function write(path: string, content: string | Uint8Array): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

export function expectWeights(snapshot: Snapshot): void {
  expect(readFileSync(join(snapshot.folder, WEIGHTS)).equals(WEIGHT_BYTES)).toBe(true);
}

/** A fake hub with one model, and an empty cache, which both last for the current test. */
export async function publishedModel() {
  const root = mkdtempSync(join(tmpdir(), "rewardline-hub-"));
  const fake = await startFakeHub();
  onTestFinished(async () => {
    await fake.close();
    rmSync(root, { recursive: true, force: true });
  });
  const source = join(root, "source");
  for (const [path, content] of Object.entries(CONTENTS)) write(join(source, path), content);
  const commit = fake.publish(MODEL, source);
  const home = join(root, "home");
  const repo = join(home, "hub", "models--acme--judge");
  const blob = join(repo, "blobs", WEIGHTS_OID);
  const env = { HF_HOME: home, HF_ENDPOINT: fake.url };
  const connect = (more: Environment = {}, patience = { backoff_ms: [0, 0, 0], stall_ms: 60_000 }) =>
    new Hub({ ...env, ...more }, patience);
  /** The Range header of each transfer of the weights. */
  const ranges = () => fake.requests.filter(({ server }) => server === "store").map(({ headers }) => headers.range);
  const partial = `${blob}.rewardline.incomplete`;
  return { fake, source, commit, home, repo, blob, partial, env, connect, ranges, hub: connect() };
}
