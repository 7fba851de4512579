import { EventEmitter, once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { afterAll, expect } from "vitest";
import type { TestPlatform } from "./platform.ts";

export interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
  json: ReturnType<typeof JSON.parse>;
  /** Of a chat request: the text of its last message, the code in its tags, the fenced responses, and what follows. */
  asked: string;
  tag: string;
  responses: string[];
  task: string;
}

/** A string is a chat model's reply, and anything else is sent as JSON. With undefined, `response` is the handler's. */
export type Handler = (received: Received, response: ServerResponse) => unknown;

export const chatReply = (content: unknown, choice = {}) => ({
  choices: [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop", ...choice }],
});

/** A judge that gives a reason, and then a verdict in the form that it was asked for. */
export const judging =
  (verdict: (received: Received) => unknown): Handler =>
  (received) =>
    `Because.\nVerdict ${received.tag}: ${verdict(received)}`;

export const failing =
  (status: number, body = "", headers = {}): Handler =>
  (_, response) =>
    void response.writeHead(status, headers).end(body);

export const stalling: Handler = () => undefined;

/** Each call gets the next handler, and the last takes all that are left. */
export const inTurn =
  (...handlers: Handler[]): Handler =>
  (...call) =>
    (handlers.length > 1 ? handlers.shift() : handlers[0])?.(...call);

function readChat(json: Received["json"]) {
  const content = json.messages?.at(-1).content ?? "";
  const asked: string = typeof content === "string" ? content : content.map(({ text = "(image)" }) => text).join("");
  const [, tag = "", task = ""] = /.*tags that end in (\w+)\.\n\n(.*)$/s.exec(asked.slice(-4000)) ?? [];
  const fences = asked.matchAll(new RegExp(`<(response(?:-[AB])?-${tag})>\\n(.*?)\\n</\\1>`, "gs"));
  return { asked, tag, task, responses: [...fences].map(([, , response]) => response) };
}

/** A loopback server that stands for any number of endpoints, each under its own path. */
export async function startFakeEndpoints(givenPort = 0) {
  const endpoints = new Map<string, ReturnType<typeof serve>>();
  const changes = new EventEmitter();
  const server = createServer(async (request, response) => {
    const path = request.url as string;
    const endpoint = endpoints.get(path.split("/")[1]);
    const body = await text(request).catch(() => undefined);
    if (!endpoint || body === undefined) return response.writeHead(404).end();
    const json = JSON.parse(body);
    const received = { path, headers: request.headers, body, json, ...readChat(json) };
    endpoint.received.push(received);
    endpoint.mostOpen = Math.max(endpoint.mostOpen, ++endpoint.open);
    response.on("close", () => {
      endpoint.open--;
      changes.emit("change");
    });
    changes.emit("change");
    const reply = await endpoint.handler(received, response);
    if (reply !== undefined) response.end(JSON.stringify(typeof reply === "string" ? chatReply(reply) : reply));
  }).listen(givenPort, "127.0.0.1");
  await once(server, "listening");
  server.keepAliveTimeout = 0;
  afterAll(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  const seen = { connections: 0 };
  server.on("connection", () => seen.connections++);

  function serve(handler: Handler) {
    const name = `e${endpoints.size}`;
    const url = `http://127.0.0.1:${port}/${name}`;
    const endpoint = { name, url, handler, received: [] as Received[], open: 0, mostOpen: 0 };
    endpoints.set(name, endpoint);
    return endpoint;
  }

  return {
    port,
    seen,
    serve,
    /** Serves a new endpoint and registers it. */
    async add(platform: TestPlatform, handler: Handler, settings = {}) {
      const endpoint = serve(handler);
      const { status, body } = await platform.call("/v1/endpoints", {
        name: endpoint.name,
        url: endpoint.url,
        retries: 0,
        ...settings,
      });
      expect(status, JSON.stringify(body)).toBe(200);
      return endpoint;
    },
    /** Resolves once a call's start or end has made the condition true. */
    async until(condition: () => boolean) {
      while (!condition()) await once(changes, "change");
    },
  };
}
