import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { CallSender } from "../../edge/workers/call-sender.ts";
import { Connections, WorkerLink } from "../../edge/workers/worker-link.ts";
import type { Call } from "../../shared/worker-protocol.ts";

const CLOUD_RUN_BYTES = 32 * 2 ** 20;

test("calls leave together, but never in a request that a proxy would refuse", async () => {
  const counts: number[] = [];
  const proxy = createServer(async (request, response) => {
    const body = await buffer(request);
    if (body.length > CLOUD_RUN_BYTES) return response.writeHead(413).end();
    const ids = `${body}`.split("\n").map((line) => JSON.parse(line).id);
    counts.push(ids.length);
    response.end(ids.map((id) => `${JSON.stringify({ id, answer: id })}\n`).join(""));
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => proxy.close().closeAllConnections());
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const sender = new CallSender(new WorkerLink(url, "token", new Connections(), true));

  // Three bytes a character: 15 MB in one call, and 60 MB in the rest.
  const lengths = [...Array(10).fill(1e6), 5e6, ...Array(10).fill(1e6)];
  const calls = lengths.map((length) => ({ type: "count", texts: ["語".repeat(length)] }) as Call);
  const answers = await Promise.all(calls.map((call, index) => sender.call(`${index}`, call)));
  expect(answers).toEqual(lengths.map((_, index) => `${index}`));
  expect(Math.max(...counts)).toBeGreaterThan(1);
});
