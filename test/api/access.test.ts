import { afterAll, expect, test } from "vitest";
import { checkpoint } from "../support/checkpoints.ts";
import { isolated } from "../support/command.ts";
import { account, dataFolderWith } from "../support/database.ts";
import { startFakeHub } from "../support/fake-hub.ts";
import { startPlatform } from "../support/platform.ts";

const hub = await startFakeHub();
afterAll(() => hub.close());
hub.publish("org/offered", checkpoint("llama"));
hub.publish("org/other", checkpoint("llama"));
const data = await dataFolderWith(...account("first-account"), ...account("second-account"));
const platform = await startPlatform({ data, env: isolated({ HF_ENDPOINT: hub.url }) });
await platform.call("/v1/offers", { model: "org/offered" });
await platform.call("/v1/models/pull", { model: checkpoint("bert") });

const groups = [{ prompt: "A prompt that only one account knows", completions: ["Hello"] }];
const scoreAs = (key: string, scorer: unknown) => platform.call("/v1/score", { scorer, groups }, { key });

test("health needs no key", async () => {
  expect(await platform.call("/health", undefined, { key: "" })).toMatchObject({ status: 200, body: { status: "ok" } });
});

test("only the operator can cause a download or name a folder", async () => {
  hub.requests.length = 0;
  const key = "first-account";
  for (const scorer of [
    "org/other",
    "org/offered@other",
    checkpoint("bert"),
    { type: "model", model: checkpoint("absent") },
  ]) {
    expect(await scoreAs(key, scorer)).toMatchObject({ status: 403, body: { error: { code: "forbidden" } } });
  }
  expect((await platform.call("/v1/models/pull", { model: "org/offered" }, { key })).status).toBe(403);
  expect(hub.requests).toEqual([]);
  expect((await platform.call("/v1/models", undefined, { key })).body.models).toMatchObject([{ name: "org/offered" }]);
});

test("accounts do not share cached prefixes", async () => {
  const usage = async (key: string) => (await scoreAs(key, "org/offered")).body.usage;
  expect((await usage("first-account")).cached_tokens).toBe(0);
  expect((await usage("second-account")).cached_tokens).toBe(0);
  const again = await usage("first-account");
  expect(again.cached_tokens).toBe(again.input_tokens);
});

test("the runtime's own routes are not served", async () => {
  for (const path of ["/cdn-cgi/explorer/api/d1/database", "/cdn-cgi/platform-proxy", "/cdn-cgi/handler/scheduled"]) {
    expect(await platform.call(path, undefined, { key: "" })).toMatchObject({
      status: 404,
      body: { error: { code: "not_found" } },
    });
  }
});
