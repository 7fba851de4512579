import { expect, test } from "vitest";
import { checkpoint } from "../support/checkpoints.ts";
import { startPlatform } from "../support/platform.ts";
import { descendants } from "../support/processes.ts";
import { slowCheckpoint, tildes } from "../support/slow-checkpoint.ts";

const slow = slowCheckpoint();
// Room for one model and a few thousand tokens of keys and values.
const platform = await startPlatform({ args: ["--memory", "256M"] });
const loaded = async () => (await platform.call("/v1/models")).body.models.filter((model) => model.loaded);

test("models take turns in a budget that holds one, and score the same after a reload", async () => {
  const scorers = [slow, checkpoint("llama"), checkpoint("bert")];
  const inTurn = [];
  for (const scorer of scorers) {
    inTurn.push(await platform.scores(scorer, "Hi", ["Hello", "No"]));
    expect(await loaded()).toMatchObject([{ name: scorer }]);
    expect(descendants(platform.pid, "inference.js")).toHaveLength(1);
  }
  expect(await Promise.all(scorers.map((scorer) => platform.scores(scorer, "Hi", ["Hello", "No"])))).toEqual(inTurn);
});

test("an input whose keys and values do not fit fails alone", async () => {
  const [long, fitting] = await platform.results(slow, "Hi", [tildes(12_000), tildes(1200)]);
  expect(long.error).toMatchObject({ code: "input_too_long", message: expect.stringContaining("--memory") });
  expect(fitting.error).toBeNull();
});

test("a model that does not fit is refused", async () => {
  const small = await startPlatform({ args: ["--memory", "64M"] });
  expect(await small.refusal(slow)).toMatchObject({ status: 422, code: "model_too_large" });
});
