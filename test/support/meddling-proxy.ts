import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll } from "vitest";

export interface Passing {
  /** Such as "POST /v1/batches". */
  line: string;
  body: Buffer;
  forward(): Promise<{ status: number; headers: Record<string, string>; body: Buffer }>;
  response: ServerResponse;
}

/** With undefined, `response` is the meddler's to answer, cut or leave hanging. */
export type Meddler = (passing: Passing) => ReturnType<Passing["forward"]> | Promise<undefined> | undefined;

const closers: (() => void)[] = [];
afterAll(() => closers.forEach((close) => void close()));

/** Stands between a client and a real platform, as a network that fails would. */
export async function meddlingProxy(target: { url: string }) {
  const proxy = { url: "", lines: [] as string[], meddle: (({ forward }) => forward()) as Meddler };
  const server = createServer(async (request, response) => {
    const chunks = await request.toArray().catch(() => undefined);
    if (!chunks) return;
    const body = Buffer.concat(chunks);
    const line = `${request.method} ${request.url}`;
    proxy.lines.push(line);
    async function forward() {
      const headers = ["authorization", "idempotency-key", "content-type"].flatMap((name) =>
        request.headers[name] ? [[name, request.headers[name]] as [string, string]] : [],
      );
      const { method } = request;
      const real = await fetch(target.url + request.url, {
        method,
        headers,
        body: method === "POST" ? body : undefined,
      });
      const kept = [...real.headers].filter(([name]) => name.startsWith("x-"));
      return { status: real.status, headers: Object.fromEntries(kept), body: Buffer.from(await real.arrayBuffer()) };
    }
    const answer = await Promise.resolve(proxy.meddle({ line, body, forward, response })).catch(
      () => void response.destroy(),
    );
    if (answer) response.writeHead(answer.status, answer.headers).end(answer.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  closers.push(() => server.close().closeAllConnections());
  proxy.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return proxy;
}

/** Sends these bytes, and then breaks the connection. */
export function cutAfter(response: ServerResponse, bytes: Buffer): undefined {
  response.writeHead(200).write(bytes, () => response.destroy());
}
