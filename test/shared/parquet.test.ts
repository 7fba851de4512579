import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonLines } from "../support/command.ts";
import { read, readSource, sourceOf } from "../support/reading.ts";

// test/fixtures/parquet_files.py writes these with pyarrow.
const fixture = (name: string) => readFileSync(`test/fixtures/parquet/${name}.parquet`);
const written = jsonLines(readFileSync("test/fixtures/parquet/verl.jsonl", "utf8"));

test.for(["none", "snappy", "gzip", "brotli", "zstd", "lz4", "pages", "delta", "v2"])(
  "verl's Parquet (%s) gives the rows that were written",
  async (kind) => {
    const { rows, groups, mapping } = await readSource(sourceOf(fixture(`verl-${kind}`)), { alsoRead: "all" });
    expect(mapping.layout).toBe("verl");
    expect(rows.map(({ cells }) => cells)).toEqual(written);
    expect(groups).toEqual(
      written.map(({ prompt, responses, reward_model, data_source, extra_info }) => ({
        id: extra_info.index,
        prompt,
        completions: responses,
        reference: reward_model.ground_truth,
        metadata: { data_source, extra_info },
      })),
    );
  },
);

test("only the columns that are mapped or asked for are read", async () => {
  const { rows } = await readSource(sourceOf(fixture("types")), { alsoRead: ["counts.x"] });
  expect(Object.keys(rows[0].cells)).toEqual(["Prompt", "completion", "id", "reference", "metadata", "counts"]);
});

test("large integers keep their digits, other types become JSON, and a bad cell costs its row", async () => {
  const { rows, groups } = await readSource(sourceOf(fixture("types")), { alsoRead: "all" });
  expect(rows[0].cells).toMatchObject({
    id: `${2n ** 63n - 1n}`,
    reference: `${-(10n ** 30n) - 1n}`,
    unsigned: `${2n ** 64n - 1n}`,
    metadata: { a: null },
    loss: null,
    day: "2024-05-03T00:00:00.000Z",
    counts: { x: 1 },
  });
  expect(groups.slice(1)).toEqual([
    'Row 2: The row has no "Prompt".',
    expect.stringMatching(/^Row 3: .*not valid JSON/),
    { id: 3, prompt: "d", completions: ["D"], reference: 7 },
  ]);
});

test("a row with too many bytes or values fails alone", async () => {
  expect((await read(fixture("large-rows"))).groups).toEqual([
    { prompt: "a", completions: ["A"] },
    expect.stringMatching(/^Row 2: .*8 MiB/),
    expect.stringMatching(/^Row 3: .*500,000 values/),
    { prompt: "d", completions: ["D"] },
  ]);
});

test("a file that is cut short, gzipped or piped is refused", async () => {
  const file = fixture("verl-snappy");
  await expect(read(file.subarray(0, -1))).rejects.toThrow("without its end");
  await expect(read(gzipSync(file))).rejects.toThrow("Give the file itself");
  await expect(readSource({ ...sourceOf(file), randomAccess: undefined })).rejects.toThrow("Give the file itself");
});

test("a damaged byte gives rows or a refusal, and no other error", async () => {
  const file = fixture("verl-pages");
  const property = fc.asyncProperty(fc.nat(file.length - 1), fc.nat(255), async (at, byte) => {
    const damaged = Buffer.from(file).fill(byte, at, at + 1);
    const outcome = await read(damaged).then(
      ({ rows }) => rows.length,
      (error) => error.name,
    );
    expect([written.length, "RequestError"]).toContain(outcome);
  });
  await fc.assert(property, { seed: 7, numRuns: 200 });
});

test.for([0, 1, 4])("a failure of the source's read %i comes through as it is", async (reads) => {
  const failure = new Error("The connection broke.");
  const source = sourceOf(fixture("verl-pages"));
  const { slice } = source.randomAccess;
  let count = 0;
  source.randomAccess.slice = (start, end) => (count++ < reads ? slice(start, end) : Promise.reject(failure));
  await expect(readSource(source)).rejects.toBe(failure);
});
