import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { Rewardline } from "../../cli/client/index.ts";
import { checkpoint, editJson, readJson, withConfig } from "../support/checkpoints.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { descendants, stillRunning } from "../support/processes.ts";
import { slowCheckpoint, tildes } from "../support/slow-checkpoint.ts";

const platform = await startPlatform({ args: ["--cache", "0"] });
const scorer = slowCheckpoint();
const groups = ["a", "b"].map((prompt) => ({ prompt, completions: [tildes(1500), "Hello", `b${tildes(1500)}`] }));
const { groups: expected } = await platform.score(scorer, groups);

/** Stops a part, so that the work cannot end before it is killed. */
async function killedDuring<Done>(part: string, work: () => Promise<Done>) {
  const pids = descendants(platform.pid, part);
  expect(pids).toHaveLength(1);
  const orphans = descendants(pids[0]);
  process.kill(pids[0], "SIGSTOP");
  const done = work();
  setTimeout(() => process.kill(pids[0], "SIGKILL"), 500);
  await vi.waitFor(() => expect(stillRunning([...pids, ...orphans])).toEqual([]), { timeout: 30_000 });
  return done;
}

test("inference that is killed is restarted, and its work retried", async () => {
  expect((await killedDuring("inference.js", () => platform.score(scorer, groups))).groups).toEqual(expected);
});

test("a worker that is killed answers 503, and is restarted", async () => {
  const { status, headers } = await killedDuring("worker.js", () => platform.call("/v1/score", { scorer, groups }));
  expect([status, headers.get("retry-after")]).toEqual([503, "1"]);
  expect((await new Rewardline({ url: platform.url, key: KEY }).score({ scorer, groups })).groups).toEqual(expected);
});

test.for(["workerd", "edge-host.js"])("the client gets its scores although %s is killed", async (part) => {
  const client = new Rewardline({ url: platform.url, key: KEY });
  expect((await killedDuring(part, () => client.score({ scorer, groups }))).groups).toEqual(expected);
});

test("an input on which the runtime fails twice fails alone", async () => {
  // The export has no row for this token, and its config no longer says so.
  const folder = withConfig("onnx-bert", { vocab_size: null });
  const { added_tokens, model } = readJson(join(folder, "tokenizer.json"));
  const poison = { id: Object.keys(model.vocab).length, content: "poison", special: false };
  editJson(join(folder, "tokenizer.json"), { added_tokens: [...added_tokens, poison] });
  const [first, poisoned, last] = await platform.results(folder, "Hi", ["one", "poison", "two"]);
  expect(poisoned).toMatchObject({ score: null, error: { code: "inference_failed", fault: "platform" } });
  expect([first, last]).toEqual(await platform.results(checkpoint("onnx-bert"), "Hi", ["one", "two"]));
});
