import { once } from "node:events";
import { Agent, createServer, type IncomingMessage, request } from "node:http";
import { type AddressInfo, connect, type Socket } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { MessageCounter } from "../../cli/platform/message-counter.ts";
import { startRelay } from "../../cli/platform/relay.ts";
import { checks } from "../support/customers.ts";
import { KEY, startPlatform } from "../support/platform.ts";

const platform = await startPlatform();

test("a connection outlasts the five idle seconds that workerd allows", async () => {
  const agent = new Agent({ keepAlive: true });
  onTestFinished(() => agent.destroy());
  async function score() {
    const sent = request(`${platform.url}/v1/score`, {
      agent,
      method: "POST",
      headers: { authorization: `Bearer ${KEY}` },
    });
    const [answer] = (await once(sent.end(JSON.stringify(checks(1))), "response")) as [IncomingMessage];
    await text(answer);
    return [answer.statusCode, sent.reusedSocket];
  }
  expect(await score()).toEqual([200, false]);
  for (const idleMs of [7000, 0, 1500]) {
    await sleep(idleMs);
    expect(await score()).toEqual([200, true]);
  }
});

test.for([
  [KEY, 413],
  ["wrong", 401],
])("a refusal of a body that has not all come says that its connection closes (%#)", async ([key, status]) => {
  const socket = connect(Number(new URL(platform.url).port), "127.0.0.1");
  socket.write(
    `POST /v1/score HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer ${key}\r\ncontent-length: 99000000\r\n\r\n{`,
  );
  expect(await text(socket)).toMatch(new RegExp(`^HTTP/1.1 ${status} .*\r\nconnection: close\r\n`, "is"));
});

test("the relay waits through pauses, passes on a break, and gives an idle caller's place to a new one", async () => {
  const edge = createServer(async ({ url }, response) => {
    if (url === "/broken") response.setHeader("content-length", 2);
    response.write("a");
    if (url !== "/") await sleep(2000);
    if (url === "/broken") response.destroy();
    else response.end("b");
  }).listen(0, "127.0.0.1");
  await once(edge, "listening");
  // 148 files are room for one caller.
  const relay = await startRelay("127.0.0.1", 0, async () => (edge.address() as AddressInfo).port, 148);
  onTestFinished(() => {
    relay.close();
    edge.close();
  });
  async function get(path: string) {
    const headers = { connection: "keep-alive" };
    const sent = request({ host: "127.0.0.1", port: relay.port, path, headers, agent: new Agent({ keepAlive: true }) });
    const [[toEdge], [answer]] = await Promise.all([once(edge, "connection"), once(sent.end(), "response")]);
    const released = new Promise((resolve) => (toEdge as Socket).on("close", resolve));
    const body = await text(answer).catch(({ message }) => message);
    await released;
    return body;
  }
  expect([await get("/paused"), await get("/"), await get("/broken")]).toEqual(["ab", "ab", "aborted"]);
});

test("a caller that keeps a connection which the edge has closed gives its place to a new one", async () => {
  const edge = createServer((_, response) => response.setHeader("connection", "close").end()).listen(0, "127.0.0.1");
  await once(edge, "listening");
  const relay = await startRelay("127.0.0.1", 0, async () => (edge.address() as AddressInfo).port, 148);
  onTestFinished(() => {
    relay.close();
    edge.close();
  });
  async function statusOfKept() {
    const socket = connect({ host: "127.0.0.1", port: relay.port, allowHalfOpen: true });
    onTestFinished(() => void socket.destroy());
    socket.write("GET / HTTP/1.1\r\nhost: localhost\r\n\r\n");
    const [[answer]] = await Promise.all([once(socket, "data"), once(socket, "end")]);
    // The relay may hear that it has sent the close after the caller has it.
    await sleep(100);
    return `${answer}`.split(" ")[1];
  }
  expect([await statusOfKept(), await statusOfKept()]).toEqual(["200", "200"]);
});

test("messages are counted wherever their bytes are split", () => {
  const messages = [
    "GET / HTTP/1.1\r\nHost: a\r\n\r\n",
    "POST / HTTP/1.1\r\nContent-Length: 4\r\n\r\n\r\n\r\n",
    "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\na;x=y\r\nabc\r\n0\r\n\r\n\r\n0\r\nTrailer: a\r\n\r\n",
  ];
  const ends = messages.map((_, index) => messages.slice(0, index + 1).join("").length);
  const bytes = Buffer.from(messages.join(""));
  for (let size = 1; size <= bytes.length; size++) {
    const counter = new MessageCounter();
    for (let at = 0; at < bytes.length; at += size) {
      counter.read(bytes.subarray(at, at + size));
      expect(counter.wholeMessages).toBe(ends.indexOf(Math.min(at + size, bytes.length)) + 1 || undefined);
    }
  }
});

test.for(["HEAD / HTTP/1.1", "GET / HTTP/1.0", "GET / HTTP/1.1\r\nConnection: close", "HTTP/1.1 100 Continue"])(
  "nothing is counted after %j",
  (head) => {
    const counter = new MessageCounter();
    counter.read(Buffer.from(`${head}\r\n\r\nGET / HTTP/1.1\r\n\r\n`));
    expect(counter.wholeMessages).toBeUndefined();
  },
);
