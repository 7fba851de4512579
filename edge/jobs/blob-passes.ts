import { RequestError } from "../../shared/errors.ts";
import type { BlobPass } from "../../shared/file-protocol.ts";
import { randomId } from "../db/ids.ts";
import type { Env } from "../env.ts";

export const BLOB_PATH = "/internal/blobs";

/** Prefixes of blobs' names. */
export interface Reach {
  reads?: string[];
  writes?: string[];
}

/**
 * What lets a worker, which has no storage credentials, at some of an account's blobs. A pass lives in memory and ends
 * with its call, so a worker that was given up cannot write over its successor.
 */
export class BlobPasses {
  readonly #env: Env;
  readonly #account: string;
  readonly #open = new Map<string, Reach>();

  constructor(env: Env, account: string) {
    this.#env = env;
    this.#account = account;
  }

  issue(reach: Reach): BlobPass {
    const { EDGE_URL, ACCOUNTS } = this.#env;
    if (!EDGE_URL) {
      const message = "Files cannot be read until the operator sets EDGE_URL to where workers reach the edge.";
      throw new RequestError("internal", message);
    }
    const token = randomId("pass", 24);
    this.#open.set(token, reach);
    return { url: new URL(`${BLOB_PATH}/${ACCOUNTS.idFromName(this.#account)}`, EDGE_URL).href, token };
  }

  end({ token }: BlobPass): void {
    this.#open.delete(token);
  }

  allows(token: string, use: keyof Reach, name: string): boolean {
    return this.#open.get(token)?.[use]?.some((prefix) => name.startsWith(prefix)) ?? false;
  }
}

/** The Worker streams the bytes itself, and asks the account's object only whether it may. */
export async function serveBlob(request: Request, object: string, name: string, env: Env): Promise<Response> {
  const token = request.headers.get("authorization")?.slice("Bearer ".length) ?? "";
  const use = request.method === "PUT" ? "writes" : "reads";
  if (!(await accountAt(object, env)?.allowsBlob(token, use, name))) {
    throw new RequestError("unauthorized", "This route is for the platform's workers.");
  }
  if (use === "writes") return new Response((await env.BLOBS.put(name, request.body))?.etag);
  const blob = await env.BLOBS.get(name, { range: request.headers });
  if (!blob) throw new RequestError("not_found", "There is no such blob.");
  return new Response(blob.body);
}

function accountAt(object: string, { ACCOUNTS }: Env): ReturnType<Env["ACCOUNTS"]["get"]> | undefined {
  try {
    return ACCOUNTS.get(ACCOUNTS.idFromString(object));
  } catch {
    return undefined;
  }
}
