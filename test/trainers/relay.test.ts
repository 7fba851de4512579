import { once } from "node:events";
import { createServer, get, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { startRelay } from "../../cli/platform/relay.ts";

test("connections wait their turn, and those that the open files cannot hold get a 503", async () => {
  const held: ServerResponse[] = [];
  let answer = (response: ServerResponse): unknown => held.push(response);
  const edge = createServer((_, response) => answer(response)).listen(0, "127.0.0.1");
  await once(edge, "listening");
  // 256 files are room for 96 callers, of which 32 are passed on.
  const relay = await startRelay("127.0.0.1", 0, async () => (edge.address() as AddressInfo).port, 256);
  onTestFinished(() => {
    relay.close();
    edge.close();
  });

  const answers: IncomingMessage[] = [];
  const send = (index: number) =>
    get({ host: "127.0.0.1", port: relay.port, path: `/${index}`, agent: false }, (response) =>
      answers.push(response),
    ).on("error", () => {});
  const sent = Array.from({ length: 100 }, (_, index) => send(index));
  const patiently = { timeout: 30_000 };
  await vi.waitFor(() => expect([held.length, answers.length]).toEqual([32, 4]), patiently);
  for (const refused of answers.splice(0)) {
    expect([refused.statusCode, refused.headers["retry-after"]]).toEqual([503, "1"]);
    expect(await json(refused)).toMatchObject({ error: { code: "overloaded" } });
  }

  // A caller that gives up while it waits leaves its place to another.
  const passedPaths = new Set(held.map(({ req }) => req.url));
  sent.find(({ path, res }) => !passedPaths.has(path) && !res)?.destroy();
  await vi.waitFor(async () => {
    send(100);
    await sleep(1000);
    expect(answers.splice(0)).toEqual([]);
  }, patiently);

  answer = (response) => response.end();
  held.forEach(answer);
  await vi.waitFor(() => expect(answers.map(({ statusCode }) => statusCode)).toEqual(Array(96).fill(200)), patiently);
});
