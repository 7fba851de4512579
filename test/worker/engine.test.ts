import { pathToFileURL } from "node:url";
import { afterEach, expect, test } from "vitest";
import { readCheckpoint } from "../../gpu-workers/checkpoint/checkpoint.ts";
import { openFolder } from "../../gpu-workers/checkpoint/files.ts";
import { Engine } from "../../gpu-workers/engine/engine.ts";
import { InferenceProcess } from "../../gpu-workers/engine/inference-process.ts";
import { engineModel } from "../../gpu-workers/engine/model.ts";
import { checkpoint } from "../support/checkpoints.ts";

const { program, size, maxTokens } = await readCheckpoint(await openFolder(checkpoint("llama")));
const model = engineModel("llama", program, size, maxTokens);
const never = new AbortController().signal;
let engine: Engine;
afterEach(() => engine.close());

/** An engine with real inference processes, which `onRun` sees each run of. */
function startEngine(onRun: (tokens: number[], process: InferenceProcess) => void, options = {}) {
  class Watched extends InferenceProcess {
    override run(run) {
      onRun(
        run.segments.flatMap(({ tokens }) => [...tokens]),
        this,
      );
      return super.run(run);
    }
  }
  const startProcess = () => new Watched(pathToFileURL("dist/inference.js"));
  engine = new Engine({ memoryBytes: 2 ** 32, cacheBytes: 0, threads: 1, log() {}, startProcess, ...options });
}

function sequence(...tokens: number[]) {
  return {
    tokens: Int32Array.from(tokens),
    types: new Int32Array(tokens.length),
    reads: [tokens.length - 1],
    promptKey: "",
  };
}
const logitsOf = (outcomes) => outcomes.map(({ logits }) => logits);

test("an input that kills its process twice fails alone", async () => {
  const POISON = 99;
  let kills = 0;
  startEngine((tokens, process) => {
    if (!tokens.includes(POISON)) return;
    kills++;
    void process.stop();
  });
  const healthy = [sequence(1, 2, 3), sequence(4, 5), sequence(1, 2, 7)];
  const [poisoned, ...others] = await engine.run(model, "", [sequence(6, POISON), ...healthy], never);
  expect(poisoned).toMatchObject({ code: "inference_failed" });
  expect(kills).toBe(2);
  expect(logitsOf(others)).toEqual(logitsOf(await engine.run(model, "", healthy, never)));
});

test("abandoned work has no further run", async () => {
  const caller = new AbortController();
  const runs: number[][] = [];
  startEngine((tokens) => {
    runs.push(tokens);
    caller.abort(new Error("left"));
  });
  await expect(engine.run(model, "", [sequence(...Array(2000).fill(1))], caller.signal)).rejects.toThrow("left");
  await engine.run(model, "", [sequence(2, 3)], never);
  expect(runs.slice(1)).toEqual([[2, 3]]);
});

test("a short request waits for at most one run of a long one", async () => {
  const runs: number[][] = [];
  let short: Promise<unknown> | undefined;
  startEngine((tokens) => {
    runs.push(tokens);
    if (runs.length === 2) short = engine.run(model, "", [{ ...sequence(99), promptKey: "other" }], never);
  });
  await engine.run(
    model,
    "",
    [1, 2, 3].map((token) => sequence(...Array(2000).fill(token))),
    never,
  );
  await short;
  expect(runs.length).toBeGreaterThan(10);
  expect(runs.slice(2, 4).flat()).toContain(99);
});

test("a sequence's wait is reported once, however many runs it takes", async () => {
  const waits: number[] = [];
  startEngine(() => {}, { onQueueTime: (seconds: number) => waits.push(seconds) });
  await engine.run(model, "", [sequence(...Array(600).fill(1)), sequence(2)], never);
  expect(waits).toHaveLength(2);
});

test("work that arrives while the engine closes is refused", async () => {
  startEngine(() => {});
  await engine.run(model, "", [sequence(1)], never);
  void engine.close();
  await expect(engine.run(model, "", [sequence(2)], never)).rejects.toMatchObject({ code: "worker_unavailable" });
});
