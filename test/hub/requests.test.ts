import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { type AddressInfo, connect as connectSocket } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { startFakeHub } from "../support/fake-hub.ts";
import { CONTENTS, MODEL, publishedModel, WEIGHTS, write } from "./published-model.ts";

const NOT_FOUND = { code: "model_not_found", message: expect.stringMatching(/acme\/judge.*licence.*HF_TOKEN/) };

test("sends the token to the hub, but not to where it redirects", async () => {
  const { fake, connect } = await publishedModel();
  fake.faults.token = "hf_secret";
  await (await connect({ HF_TOKEN: "hf_secret" }).open(MODEL, "main")).fetch([WEIGHTS]);
  const sent = new Set(fake.requests.map(({ server, headers }) => `${server}: ${headers.authorization}`));
  expect([...sent]).toEqual(["hub: Bearer hf_secret", "store: undefined"]);
});

test("falls back from HF_TOKEN to the token file", async () => {
  const { hub, fake, connect, home, commit } = await publishedModel();
  fake.faults.token = "hf_saved";
  await expect(hub.open(MODEL, "main")).rejects.toMatchObject(NOT_FOUND);
  write(join(home, "token"), "hf_saved\n");
  expect((await hub.open(MODEL, "main")).revision).toBe(commit);
  await expect(connect({ HF_TOKEN: "hf_other" }).open(MODEL, "main")).rejects.toMatchObject(NOT_FOUND);
});

test("keeps a malformed token or endpoint out of the error", async () => {
  const { fake, connect } = await publishedModel();
  for (const env of [{ HF_TOKEN: "hf_secret\nmore" }, { HF_ENDPOINT: fake.url.replace("//", "//me:secret@") }]) {
    await expect(connect(env).open(MODEL, "main")).rejects.toMatchObject({
      code: "download_failed",
      message: expect.not.stringContaining("secret"),
    });
  }
});

test.each([401, 403, 404])("reports HTTP %i at once, with the remedy", async (status) => {
  const { hub, fake, home } = await publishedModel();
  fake.faults.statuses = [status];
  await expect(hub.open(MODEL, "main")).rejects.toMatchObject(NOT_FOUND);
  expect(fake.requests).toHaveLength(1);
  expect(existsSync(home)).toBe(false);
});

test("reports a gated model whose checksums are masked, and a file that the model lacks", async () => {
  const { hub, fake } = await publishedModel();
  fake.faults.listed = { lfs: { oid: "*".repeat(64) } };
  const snapshot = await hub.open(MODEL, "main");
  await expect(snapshot.fetch([WEIGHTS])).rejects.toMatchObject(NOT_FOUND);
  await expect(snapshot.fetch(["absent.json"])).rejects.toMatchObject({ code: "model_not_found" });
});

test("retries a busy hub a bounded number of times", async () => {
  const { hub, fake, commit } = await publishedModel();
  fake.faults.statuses = [500, 429, 503];
  expect((await hub.open(MODEL, "main")).revision).toBe(commit);
  fake.faults.statuses = [503, 503, 503, 503, 502];
  await expect(hub.open(MODEL, "main")).rejects.toMatchObject({ code: "download_failed" });
  expect(fake.faults.statuses).toEqual([502]);
});

test("reports a hub that cannot be reached", async () => {
  const { hub, fake } = await publishedModel();
  await fake.close();
  await expect(hub.open(MODEL, "main")).rejects.toMatchObject({
    code: "download_failed",
    message: expect.stringContaining("ECONNREFUSED"),
  });
});

test("follows a listing's pages, but not to another origin", async () => {
  const { hub, fake } = await publishedModel();
  fake.faults.page_size = 2;
  expect((await hub.open(MODEL, "main")).files).toEqual(Object.keys(CONTENTS));
  const other = await startFakeHub();
  onTestFinished(other.close);
  fake.faults.next_origin = other.url;
  await expect(hub.open(MODEL, "main")).rejects.toMatchObject({ code: "download_failed" });
  expect(other.requests).toEqual([]);
});

test("goes through the proxy that the environment names", async () => {
  const { fake, connect } = await publishedModel();
  const { host, hostname, port } = new URL(fake.url);
  const tunnels = new Set<string | undefined>();
  const proxy = createServer().on("connect", (request, socket) => {
    tunnels.add(request.url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(socket, connectSocket(Number(port), hostname), socket, () => {});
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  await connect({ HTTP_PROXY: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}` }).open(MODEL, "main");
  expect([...tunnels]).toEqual([host]);
});

test("refuses a name or revision that could leave the cache, before any request", async () => {
  const { hub, fake } = await publishedModel();
  const models = ["", "../judge", "a/b/c", "/judge", "a--b", "a\\b", "acme/judge?x"].map((name) => [name, "main"]);
  const revisions = ["", "..", "../../x", "/x", "a//b", "a\\b", "a\0", "\ud800"].map((name) => [MODEL, name]);
  for (const [model = "", revision = ""] of [...models, ...revisions]) {
    await expect(hub.open(model, revision)).rejects.toMatchObject({ code: "invalid_request" });
    await expect(hub.cached(model, revision)).rejects.toMatchObject({ code: "invalid_request" });
  }
  expect(fake.requests).toEqual([]);
});

test("refuses a path or checksum that could leave the cache", async () => {
  const { hub, fake } = await publishedModel();
  const snapshot = await hub.open(MODEL, "main");
  await expect(snapshot.fetch(["../../refs/main"])).rejects.toMatchObject({ code: "invalid_request" });
  fake.faults.listed = { path: "../outside" };
  await expect(hub.open(MODEL, "main")).rejects.toMatchObject({ code: "invalid_request" });
  fake.faults.listed = { oid: "../outside" };
  await expect(hub.open(MODEL, "main")).rejects.toMatchObject({ code: "download_failed" });
});
