import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { afterAll } from "vitest";

export interface Asked {
  operation: "head" | "list" | "get" | "put" | "create" | "part" | "complete" | "abort";
  key: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** Returns true if it has taken the request, whether or not it answers. */
export type Fault = (asked: Asked, response: ServerResponse) => unknown;

export const STORE_SECRET = "fake-store/secret+key";
export const STORE_TOKEN = "fake-store-session-token";
const PAGE = 1000;

export function storeError(response: ServerResponse, status: number, code: string, headers = {}, more = "") {
  response.writeHead(status, headers).end(`<Error><Code>${code}</Code>${more}</Error>`);
  return true;
}

function operationOf(method = "", key: string, query: URLSearchParams): Asked["operation"] {
  if (method === "GET") return key ? "get" : "list";
  if (method === "PUT") return query.has("uploadId") ? "part" : "put";
  if (method === "POST") return query.has("uploadId") ? "complete" : "create";
  return method === "HEAD" ? "head" : "abort";
}

const etagOf = (bytes: Buffer) => `"${createHash("md5").update(bytes).digest("hex")}"`;

const servers: ReturnType<typeof createServer>[] = [];
afterAll(() => servers.forEach((server) => void server.close().closeAllConnections()));

/** One bucket on loopback, for the faults that a real store will not show on request. It checks no signature. */
export async function startFakeStore(
  content: Record<string, Buffer | string> = {},
  fault: Fault = () => false,
  port = 0,
) {
  const objects = new Map(Object.entries(content).map(([key, bytes]) => [key, Buffer.from(bytes)]));
  const received: Asked[] = [];
  const parts: Buffer[] = [];

  function list(query: URLSearchParams) {
    const keys = [...objects.keys()].filter((key) => key.startsWith(query.get("prefix") ?? ""));
    const from = Number(query.get("continuation-token"));
    const contents = keys.slice(from, from + PAGE).map((key) => {
      const bytes = objects.get(key) as Buffer;
      const escaped = key.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
      return `<Contents><Key>${escaped}</Key><Size>${bytes.length}</Size><ETag>${etagOf(bytes)}</ETag></Contents>`;
    });
    const next = `<NextContinuationToken>${from + PAGE}</NextContinuationToken>`;
    const end =
      from + PAGE < keys.length ? `<IsTruncated>true</IsTruncated>${next}` : "<IsTruncated>false</IsTruncated>";
    return `<ListBucketResult>${contents.join("")}${end}</ListBucketResult>`;
  }

  function answer({ operation, key, query, headers, body }: Asked, response: ServerResponse) {
    if (operation === "list") return response.end(list(query));
    if (operation === "create") return response.end("<Result><UploadId>upload</UploadId></Result>");
    if (operation === "abort") return response.writeHead(204).end();
    if (operation === "part") parts[Number(query.get("partNumber")) - 1] = body;
    if (operation === "put") objects.set(key, body);
    if (operation === "complete") objects.set(key, Buffer.concat(parts));
    if (operation !== "head" && operation !== "get") return response.setHeader("etag", etagOf(body)).end("<Result/>");
    const bytes = objects.get(key);
    if (!bytes) return storeError(response, 404, "NoSuchKey");
    response.setHeader("etag", etagOf(bytes));
    if (operation === "head") return response.setHeader("content-length", bytes.length).end();
    const [start, end] = (headers.range?.match(/\d+/g) ?? []).map(Number);
    response.writeHead(206, { "content-range": `bytes ${start}-${end}/${bytes.length}` });
    return response.end(bytes.subarray(start, end + 1));
  }

  const server = createServer(async (request, response) => {
    const [path, search] = (request.url as string).split("?");
    const key = decodeURIComponent(path.split("/").slice(2).join("/"));
    const query = new URLSearchParams(search);
    const body = await buffer(request).catch(() => Buffer.alloc(0));
    const asked = { operation: operationOf(request.method, key, query), key, query, headers: request.headers, body };
    received.push(asked);
    if (!fault(asked, response)) answer(asked, response);
  }).listen(port, "127.0.0.1");
  servers.push(server);
  await once(server, "listening");
  const bucket = {
    name: "fake",
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    region: "us-east-1",
    access_key_id: "fake-key-id",
    secret_access_key: STORE_SECRET,
    session_token: STORE_TOKEN,
  };
  return { bucket, objects, received, parts, operations: () => received.map(({ operation }) => operation) };
}
