import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { CreateBucketCommand, GetObjectCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { afterAll, test, vi } from "vitest";
import { isolated, startProcess } from "./command.ts";
import { filesIn, scratchFolder } from "./scratch.ts";

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
const WEED = process.env.REWARDLINE_WEED || "weed";
const isSkipped = spawnSync(WEED, ["server", "-h"]).error !== undefined && !process.env.REWARDLINE_REQUIRE_S3;
if (isSkipped)
  console.warn('The tests named "S3: …" are skipped. Put SeaweedFS\'s weed on PATH, or set REWARDLINE_WEED.');

export const s3Test = test.skipIf(isSkipped);

export const BUCKET = "rollouts";
export const WRITER = { access_key_id: "writer-id", secret_access_key: "writer/secret+0123456789" };
export const READER = { access_key_id: "reader-id", secret_access_key: "reader/secret+0123456789" };

async function freePorts(count: number) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

async function serve() {
  const folder = scratchFolder();
  const identity = (name: string, keys: typeof WRITER, actions: string[]) => ({
    name,
    credentials: [{ accessKey: keys.access_key_id, secretKey: keys.secret_access_key }],
    actions,
  });
  const identities = [identity("writer", WRITER, ["Admin"]), identity("reader", READER, ["Read", "List"])];
  writeFileSync(join(folder, "s3.json"), JSON.stringify({ identities }));
  const names = ["s3", "master", "volume", "filer"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
  const ports = await freePorts(names.length);
  const flags = {
    ...Object.fromEntries(names.map((name, index) => [name, ports[index]])),
    dir: folder,
    ip: "127.0.0.1",
    "ip.bind": "127.0.0.1",
    "master.telemetry": false,
    "master.peers": "none",
    "master.volumeSizeLimitMB": 256,
    "volume.max": 32,
    "volume.minFreeSpace": "100MiB",
    s3: true,
    "s3.config": join(folder, "s3.json"),
    "s3.port.iceberg": 0,
    "s3.localSocket": join(folder, "s3.sock"),
    "filer.localSocket": join(folder, "filer.sock"),
  };
  const args = Object.entries(flags).map(([name, value]) => `-${name}=${value}`);
  const weed = startProcess(WEED, ["server", ...args], isolated(), folder);
  // Its orderly stop takes many seconds, and its data is thrown away.
  const { stop } = weed;
  weed.stop = async () => {
    const ended = await stop("SIGKILL");
    for (const [, socket] of ended.stderr.matchAll(/on Unix socket (\S+)/g)) rmSync(socket, { force: true });
    return ended;
  };
  await weed.printed(/Start Seaweed S3 API Server/, "stderr");
  return `http://127.0.0.1:${ports[0]}`;
}

/** A real SeaweedFS on loopback, with one bucket. It checks signatures, and its reader cannot write. */
export async function startSeaweed() {
  if (isSkipped) return undefined;
  const endpoint = await serve();
  const client = new S3Client({
    endpoint,
    region: "us-east-1",
    forcePathStyle: true,
    defaultsMode: "standard",
    credentials: { accessKeyId: WRITER.access_key_id, secretAccessKey: WRITER.secret_access_key },
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
  });
  afterAll(() => client.destroy());
  const put = (Key: string, Body: Buffer | string) =>
    client.send(new PutObjectCommand({ Bucket: BUCKET, Key, Body: Buffer.from(Body) }));
  await vi.waitFor(() => client.send(new CreateBucketCommand({ Bucket: BUCKET })), { timeout: 60_000, interval: 100 });
  // Writes that come together while it makes its first volume can fail. Later ones may wait 15 seconds for more.
  await put("first", "write");
  return {
    client,
    put,
    /** What `POST /v1/buckets` takes. */
    bucket: (changes = {}) => ({ name: BUCKET, endpoint, ...WRITER, ...changes }),
    async get(Key: string) {
      const { Body, ETag } = await client.send(new GetObjectCommand({ Bucket: BUCKET, Key }));
      return { text: await Body.transformToString(), etag: ETag };
    },
    async putFolder(prefix: string, folder: string) {
      for (const path of filesIn(folder)) await put(`${prefix}/${path}`, readFileSync(join(folder, path)));
      return `s3://${BUCKET}/${prefix}`;
    },
  };
}
