import { expect, test, vi } from "vitest";
import { checkpoint } from "../support/checkpoints.ts";
import { descendants } from "../support/processes.ts";
import { startEdge, startWorker } from "../support/workers.ts";

test("a call that outlasts a drain goes to the next worker at that URL", async () => {
  const worker = await startWorker({ args: ["--drain-seconds", "1"] });
  const edge = await startEdge([worker.url]);
  const score = (prompt: string) => edge.results(checkpoint("llama"), prompt, ["So."]);
  await score("First");
  for (const pid of descendants(worker.pid, "inference.js")) process.kill(pid, "SIGSTOP");

  const scoring = score("Second");
  await vi.waitFor(async () => expect(await worker.metric("rewardline_open_calls")).toBe(1), { timeout: 60_000 });
  const replacing = worker.stop().then(() => startWorker({ at: worker.url }));
  const [results] = await Promise.all([scoring, replacing]);
  expect(worker.logged()).toContainEqual(expect.objectContaining({ event: "stopped", unfinished: 1 }));
  expect(results).toEqual(await score("Second"));
});
