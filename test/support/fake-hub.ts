import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join, sep } from "node:path";

export interface LoggedRequest {
  /** LFS files are redirected to the store, which is another origin. */
  server: "hub" | "store";
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
}

export interface Faults {
  /** Each transfer takes the next number, and is cut after that many bytes. */
  cuts: number[];
  /** Each request to the hub takes the next status, and is answered with it. */
  statuses: number[];
  /** The path of a file to serve with its first byte changed. */
  corrupt?: string;
  ignore_range?: boolean;
  /** The token without which the hub answers 401. */
  token?: string;
  /** Entries in a page of a listing. */
  page_size?: number;
  /** The origin of a listing's next page. */
  next_origin?: string;
  /** Fields that replace those of every file in a listing. */
  listed?: Record<string, unknown>;
}

export interface Hold {
  /** Resolves when a transfer has sent its first bytes and stopped. */
  reached: Promise<void>;
  release(): void;
}

export interface FakeHub {
  url: string;
  requests: LoggedRequest[];
  faults: Faults;
  /** Snapshots a folder as a new commit, moves the branch to it, and returns the commit. */
  publish(model: string, folder: string, branch?: string): string;
  /** Until released, stops each transfer (of `path`, if given) after this many bytes. */
  hold(after_bytes?: number, path?: string): Hold;
  close(): Promise<void>;
}

interface StoredFile {
  path: string;
  bytes: Buffer;
  oid: string;
  lfs?: { oid: string; size: number; pointerSize: number };
}

export async function startFakeHub(): Promise<FakeHub> {
  const revisions = new Map<string, { sha: string; files: StoredFile[] }>();
  const requests: LoggedRequest[] = [];
  const faults: Faults = { cuts: [], statuses: [] };
  let held: { after_bytes: number; path?: string; reach(): void; released: Promise<void> } | undefined;
  let commits = 0;

  async function answer(server: LoggedRequest["server"], request: IncomingMessage, response: ServerResponse) {
    const { method = "GET", url: path = "/", headers } = request;
    requests.push({ server, method, path, headers });
    if (server === "hub") {
      const refused = faults.token !== undefined && headers.authorization !== `Bearer ${faults.token}`;
      const status = faults.statuses.shift() ?? (refused ? 401 : undefined);
      if (status) return response.writeHead(status).end();
    }
    const url = new URL(path, hub.url);
    const [, model, action, revision = "", rest = ""] =
      url.pathname.match(/^(?:\/api\/models)?\/(.+?)\/(revision|tree|resolve)\/([^/]+)\/?(.*)$/) ?? [];
    const commit = revisions.get(`${model}@${decodeURIComponent(revision)}`);
    if (!commit) return response.writeHead(404).end();
    if (action === "revision") {
      const siblings = commit.files.map((file) => ({ rfilename: file.path }));
      return response.end(JSON.stringify({ id: model, sha: commit.sha, siblings }));
    }
    if (action === "tree") return list(commit.files, url, response);

    const file = commit.files.find((file) => file.path === decodeURIComponent(rest));
    if (!file) return response.writeHead(404).end();
    response.setHeader("x-repo-commit", commit.sha).setHeader("etag", `"${file.lfs?.oid ?? file.oid}"`);
    if (!file.lfs || server === "store") return send(file, request, response);
    const linked = { "x-linked-etag": `"${file.lfs.oid}"`, "x-linked-size": file.bytes.length };
    return response.writeHead(302, { location: store.url + path, ...linked }).end();
  }

  function list(files: StoredFile[], url: URL, response: ServerResponse) {
    const folders = new Set(files.flatMap(({ path }) => path.match(/^.+(?=\/)/) ?? []));
    const entries = [
      ...[...folders].map((path) => ({ type: "directory", path, size: 0, oid: digest("sha1", path) })),
      ...files.map(({ bytes, ...file }) => ({ type: "file", size: bytes.length, ...file, ...faults.listed })),
    ];
    const start = Number(url.searchParams.get("cursor"));
    const end = start + (faults.page_size ?? 1000);
    const next = `${faults.next_origin ?? hub.url}${url.pathname}?recursive=true&cursor=${end}`;
    if (end < entries.length) response.setHeader("link", `<${next}>; rel="next"`);
    response.end(JSON.stringify(entries.slice(start, end)));
  }

  async function send(file: StoredFile, request: IncomingMessage, response: ServerResponse) {
    const size = file.bytes.length;
    const range = faults.ignore_range ? undefined : request.headers.range?.match(/^bytes=(\d+)-$/)?.[1];
    const start = Number(range ?? 0);
    if (range && start >= size) return response.writeHead(416, { "content-range": `bytes */${size}` }).end();
    if (range) response.setHeader("content-range", `bytes ${start}-${size - 1}/${size}`);
    const bytes = faults.corrupt === file.path ? file.bytes.map((byte, at) => (at ? byte : ~byte)) : file.bytes;
    let body = bytes.subarray(start);
    response.writeHead(range ? 206 : 200, { "content-length": body.length }).flushHeaders();
    if (request.method === "HEAD") return response.end();

    const cut = faults.cuts.shift() ?? Number.POSITIVE_INFINITY;
    const whole = cut >= body.length;
    body = body.subarray(0, cut);
    const hold = held;
    if (hold && (hold.path ?? file.path) === file.path) {
      response.write(body.subarray(0, hold.after_bytes), hold.reach);
      body = body.subarray(hold.after_bytes);
      await hold.released;
    }
    return whole ? response.end(body) : response.write(body, () => response.destroy());
  }

  const hub = await listen((request, response) => answer("hub", request, response));
  const store = await listen((request, response) => answer("store", request, response));
  return {
    url: hub.url,
    requests,
    faults,
    publish(model, folder, branch = "main") {
      const commit = { sha: digest("sha1", `${model} ${commits++}`), files: readFolder(folder) };
      revisions.set(`${model}@${branch}`, commit).set(`${model}@${commit.sha}`, commit);
      return commit.sha;
    },
    hold(after_bytes = 0, path) {
      let reach = () => {};
      let release = () => {};
      const reached = new Promise<void>((resolve) => {
        reach = () => resolve();
      });
      const released = new Promise<void>((resolve) => {
        release = resolve;
      });
      held = { after_bytes, path, reach, released };
      return { reached, release };
    },
    async close() {
      await Promise.all([hub.close(), store.close()]);
    },
  };
}

function readFolder(folder: string): StoredFile[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => statSync(join(folder, path)).isFile())
    .sort()
    .map((path) => {
      const bytes = readFileSync(join(folder, path));
      const file = { path: path.replaceAll(sep, "/"), bytes };
      if (!/\.(safetensors|onnx)$/.test(path)) return { ...file, oid: gitOid(bytes) };
      // Git holds only a pointer to an LFS file, so its `oid` is not a checksum of the content.
      const oid = digest("sha256", bytes);
      const pointer = Buffer.from(`oid sha256:${oid}\nsize ${bytes.length}\n`);
      return { ...file, oid: gitOid(pointer), lfs: { oid, size: bytes.length, pointerSize: pointer.length } };
    });
}

function gitOid(bytes: Buffer): string {
  return digest("sha1", Buffer.concat([Buffer.from(`blob ${bytes.length}\0`), bytes]));
}

function digest(algorithm: string, data: Buffer | string): string {
  return createHash(algorithm).update(data).digest("hex");
}

async function listen(handler: (request: IncomingMessage, response: ServerResponse) => void) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}
