import { afterAll, expect, test } from "vitest";
import { errorResponseSchema } from "../../shared/schemas/error.ts";
import { checkpoint } from "../support/checkpoints.ts";
import { isolated } from "../support/command.ts";
import { startFakeEndpoints } from "../support/fake-endpoint.ts";
import { startFakeHub } from "../support/fake-hub.ts";
import { startFakeStore } from "../support/fake-store.ts";
import { asLines } from "../support/jobs.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { seededRandom } from "../support/random.ts";
import { type Mocks, pinned } from "./pinning.ts";
import { HANG_MS, PATIENTLY, SCALE, SEED } from "./runs.ts";
import { type Schema, SchemaValues } from "./schema-values.ts";
import { ROWS, stockedAccount } from "./stock.ts";

const hub = await startFakeHub();
afterAll(() => hub.close());
const endpoint = (await startFakeEndpoints()).serve(({ json, tag }) =>
  json.model ? `Verdict ${tag}: 1` : { score: 1 },
);
const store = await startFakeStore({ "rows.jsonl": asLines(ROWS) });
const mocks: Mocks = {
  ...{ endpoint: endpoint.url, store: store.bucket.endpoint, model: "acme/tiny" },
  objects: ["s3://fake/out.jsonl", "s3://fake/rows.jsonl", "s3://fake/"],
};
hub.publish(mocks.model, checkpoint("qwen3"));
const platform = await startPlatform({ args: ["--allow-private-endpoints"], env: isolated({ HF_ENDPOINT: hub.url }) });
const document = (await platform.call("/openapi.json")).body;

// What removes or stops things comes last, so that the rest find them there.
const isEnding = ({ method, path }) =>
  method === "delete" ? 2 : Number(/(cancel|endpoints|buckets|prices|offers)$/.test(path));
const operations = Object.entries<Schema>(document.paths)
  .flatMap(([path, methods]) => Object.entries<Schema>(methods).map(([method, rest]) => ({ path, method, ...rest })))
  .sort((a, b) => isEnding(a) - isEnding(b));

/** A failed endpoint is the one cause of a 5xx that a request alone may bring about. */
const isCrash = (status: number, text: string) =>
  (status >= 500 && !text.includes('"scoring_failed"')) || /"(internal|verifier_failed|inference_failed)"/.test(text);

function bodyFor({ requestBody }: Schema, values: SchemaValues): string | undefined {
  if (!requestBody) return undefined;
  const json = requestBody.content["application/json"];
  let body = json ? values.of(json.schema, "") : ROWS[0];
  // The example has fields that go together, which a schema does not say.
  if (json?.example && values.chance(0.4)) {
    const given = Object.entries(body ?? {}).filter(([name]) => name === "dataset" || values.chance(0.4));
    body = { ...json.example, ...Object.fromEntries(given) };
  }
  const text = json || values.chance(0.5) ? JSON.stringify(pinned(body, mocks)) : "prompt,completion\nQ,A\n";
  // Bytes are only cut off, since changing one could make an address that was not pinned.
  return values.chance(0.03) ? text.slice(0, text.length >> 1) : text;
}

function pathFor({ path, parameters = [] }: Schema, values: SchemaValues): string {
  const query = new URLSearchParams();
  let filled = path;
  for (const { name, in: place, required, schema } of parameters) {
    if (place === "header" || !(required || values.chance(0.3))) continue;
    const value = pinned(values.of(schema, name), mocks);
    const text = (typeof value === "string" ? value : JSON.stringify(value)).toWellFormed();
    if (place === "query") query.set(name, text);
    else filled = filled.replace(`{${name}}`, encodeURIComponent(text));
  }
  return `${filled}?${query}`;
}

test("pinning leaves no address, bucket, folder or model but the mocks", () => {
  const given = {
    url: " HTTP:a.invalid",
    more: [{ a: "/a" }, "C:\\a", "org/name", "s3://a/b", "plain"],
    access_key_id: "a",
  };
  expect(pinned(given, mocks)).toEqual({
    ...{ url: mocks.endpoint, access_key_id: "a", endpoint: mocks.store },
    more: [{ a: mocks.model }, mocks.endpoint, mocks.model, mocks.objects[0], "plain"],
  });
});

test("requests made from the OpenAPI document meet no crash, hang or 500", PATIENTLY, async () => {
  const [faults, succeeded] = [[], new Set<string>()];
  let sent = 0;
  for (let round = 0; round < SCALE; round++) {
    const { customer, known } = await stockedAccount(platform.url, mocks);
    const values = new SchemaValues(document.components.schemas, seededRandom(1000 * SEED + round), known);
    for (const operation of operations) {
      const key = operation.description.includes("operator's own key") ? KEY : customer.key;
      const tries = /"scorer"|Request"/.test(JSON.stringify(operation.requestBody ?? "")) ? 24 : 8;
      for (let count = 0; count < tries; count++, sent++) {
        const [path, body] = [pathFor(operation, values), bodyFor(operation, values)];
        const repeatable = values.chance(0.1) && { "idempotency-key": values.pick(["a", `${round} ${sent}`]) };
        const headers = { authorization: `Bearer ${key}`, ...repeatable };
        const asked = { method: operation.method, headers, body, signal: AbortSignal.timeout(HANG_MS) };
        const { status, text } = await fetch(platform.url + path, asked)
          .then(async (response) => ({ status: response.status, text: await response.text() }))
          .catch((error) => ({ status: 599, text: `${error}` }));
        if (status === 200) succeeded.add(operation.operationId);
        const isUnexplained = () => status >= 400 && !errorResponseSchema.safeParse(JSON.parse(text)).success;
        if (!isCrash(status, text) && !isUnexplained()) continue;
        const shown = [operation.method, path, body, status, text].join(" ");
        faults.push(`round ${round}: ${shown.replace(/(.{1,12}?)\1{40,}/gs, "$1…").slice(0, 3000)}`);
      }
    }
    // This ends whatever of its jobs would go on and on.
    await platform.call(`/v1/accounts/${customer.id}`, { suspended: true });
  }
  console.log({ sent, operations: operations.length, succeeded: succeeded.size });
  expect(faults, platform.output.stderr.slice(-20_000)).toEqual([]);
  // A job's crash shows only in the log, with its stack.
  expect(platform.output.stderr).not.toMatch(/started again|^ +at /m);
  expect(succeeded.size / operations.length).toBeGreaterThan(0.8);
});
