import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { checkpoint } from "../support/checkpoints.ts";
import { scratchFolder } from "../support/scratch.ts";
import { fillFolder } from "./fill-folder.ts";
import { goOnFrom } from "./go-on.ts";
import { keep, unpack, withStorage } from "./kept-folder.ts";
import { startOutside } from "./outside.ts";

const KEPT = "test/fixtures/data-folders";
const TABLES = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB '_cf_*'";
const outside = await startOutside();

test("a backup, restored elsewhere, has everything and finishes its jobs", { timeout: 600_000 }, async () => {
  const model = checkpoint("qwen3");
  const { data, contents } = await fillFolder(model, outside);
  const restored = join(scratchFolder(), "restored");
  cpSync(data, restored, { recursive: true });

  const emptyTables = await withStorage(data, async (run) => {
    const [tables] = await run([[TABLES]]);
    const rows = await run(tables.map(({ name }) => [`SELECT 1 FROM ${name} LIMIT 1`]));
    return tables.filter((_, index) => rows[index].length === 0);
  });
  expect(emptyTables, "fill-folder.ts must store something in every table").toEqual([]);
  if (process.env.REWARDLINE_KEEP_FOLDER) await keep(join(KEPT, `${manifest.version}.json.br`), data, model, contents);

  rmSync(data, { recursive: true });
  await goOnFrom(restored, model, contents, outside);
});

test("this version has a kept folder", () => {
  expect(readdirSync(KEPT), "Run the tests with REWARDLINE_KEEP_FOLDER=1").toContain(`${manifest.version}.json.br`);
});

test.for(readdirSync(KEPT))("the kept folder %s opens whole, and its jobs finish", { timeout: 600_000 }, (name) => {
  const { data, modelFolder, contents } = unpack(join(KEPT, name));
  return goOnFrom(data, modelFolder, contents, outside);
});
