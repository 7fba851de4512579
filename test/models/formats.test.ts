import { expect, test } from "vitest";
import { FORMAT_NAMES } from "../../shared/schemas/description.ts";
import { checkpoint, readJson } from "../support/checkpoints.ts";
import { expectResults, scorerOf } from "../support/parity.ts";
import { startPlatform } from "../support/platform.ts";

const platform = await startPlatform();
const { entries } = readJson("test/fixtures/references/formats.json");

test.for(entries.map((entry) => [entry.name, entry]))("%s matches PyTorch", async ([, entry]) => {
  await expectResults(platform, scorerOf(entry), entry);
});

test("every format has been recognised in those", async () => {
  await platform.score(checkpoint("bert"), []);
  const { models } = (await platform.call("/v1/models")).body;
  expect(new Set(models.map(({ format }) => format))).toEqual(new Set(FORMAT_NAMES));
});
