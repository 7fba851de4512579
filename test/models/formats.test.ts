import { expect, test } from "vitest";
import { FORMAT_NAMES } from "../../shared/schemas/description.ts";
import { checkpoint, published, readJson, renamed } from "../support/checkpoints.ts";
import { expectResults } from "../support/parity.ts";
import { startPlatform } from "../support/platform.ts";

const platform = await startPlatform();
const { entries } = readJson("test/fixtures/references/formats.json");

test.for(entries.map((entry) => [entry.name, entry]))("%s matches PyTorch", async ([, entry]) => {
  const { model, implicit } = entry.scorer;
  const scorer = {
    ...entry.scorer,
    model: entry.renamed ? renamed(published(model), entry.renamed) : published(model),
    implicit: implicit && { ...implicit, reference_model: published(implicit.reference_model) },
  };
  await expectResults(platform, scorer, entry);
});

test("every format has been recognised in those", async () => {
  await platform.score(checkpoint("bert"), []);
  const { models } = (await platform.call("/v1/models")).body;
  expect(new Set(models.map(({ format }) => format))).toEqual(new Set(FORMAT_NAMES));
});
