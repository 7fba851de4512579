import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { FAMILIES } from "../../gpu-workers/families/table.ts";
import { checkpoint, readJson } from "../support/checkpoints.ts";
import { expectParity } from "../support/parity.ts";
import { startPlatform } from "../support/platform.ts";

const platform = await startPlatform();
const names = readdirSync("test/fixtures/checkpoints");

test.for(names)("%s matches transformers", async (name) => {
  await expectParity(platform, checkpoint(name), `test/fixtures/references/${name}.json`);
});

test("every family has a checkpoint", () => {
  const covered = names.map((name) => readJson(`${checkpoint(name)}/config.json`).model_type);
  expect(covered).toEqual(expect.arrayContaining([...FAMILIES.keys()]));
});
