import { z } from "zod";
import { downloadFailed, type HubClient, interrupted } from "./client.ts";
import { COMMIT, checkPath } from "./names.ts";

export interface RemoteFile {
  size: number;
  /** The blob's name and checksum: SHA-256 for an LFS file, else git's SHA-1. Undefined when the hub withholds it. */
  oid: string | undefined;
}

const MAX_PAGES = 100;
const Revision = z.object({ sha: z.string().regex(COMMIT) });
// The hub masks the checksums of a gated model with asterisks until its licence is accepted.
const Oid = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64}|\*+)$/);
const Tree = z.array(
  z.union([
    z.object({
      type: z.literal("file"),
      path: z.string(),
      size: z.int().nonnegative(),
      oid: Oid,
      lfs: z.object({ oid: Oid }).nullish(),
    }),
    z.object({ type: z.literal("directory") }),
  ]),
);

export async function resolveRevision(client: HubClient, model: string, revision: string) {
  const url = client.url(model, `/api/models/${model}/revision/${encodeURIComponent(revision)}`);
  const { sha } = (await getPage(client, model, url, Revision)).body;
  if (COMMIT.test(revision) && sha !== revision) throw downloadFailed(model, `the hub gave ${sha} for ${revision}`);
  return sha;
}

export async function listFiles(client: HubClient, model: string, commit: string) {
  const files = new Map<string, RemoteFile>();
  let url = client.url(model, `/api/models/${model}/tree/${commit}?recursive=true`);
  for (let page = 0; page < MAX_PAGES; page++) {
    const { body, next } = await getPage(client, model, url, Tree);
    for (const entry of body) {
      if (entry.type !== "file") continue;
      checkPath(model, entry.path);
      const { oid } = entry.lfs ?? entry;
      files.set(entry.path, { size: entry.size, oid: oid.startsWith("*") ? undefined : oid });
    }
    if (next === undefined) return files;
    // Following it would hand over the token, and stopping would pass off part of the listing as the whole.
    if (!URL.canParse(next, url.href) || new URL(next, url).origin !== url.origin) {
      throw downloadFailed(model, "its listing continues on another host");
    }
    url = new URL(next, url);
  }
  throw downloadFailed(model, `its listing is longer than ${MAX_PAGES} pages`);
}

function getPage<T>(client: HubClient, model: string, url: URL, schema: z.ZodType<T>) {
  return client.retry(model, async () => {
    const response = await client.get(model, url);
    const parsed = schema.safeParse(await response.json().catch(interrupted));
    if (!parsed.success) throw downloadFailed(model, `${url.host} did not answer as a Hugging Face hub does`);
    return { body: parsed.data, next: response.headers.get("link")?.match(/<([^>]*)>\s*;\s*rel="?next\b/)?.[1] };
  });
}
