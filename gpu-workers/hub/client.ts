import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Dispatcher, Response } from "undici";
import { messageOf, RequestError } from "../../shared/errors.ts";
import type { Settings } from "./settings.ts";

export interface Patience {
  /** The wait before each retry; its length is the number of retries. */
  backoff_ms: readonly number[];
  /** How long a connection may stay silent. */
  stall_ms: number;
}

export const DEFAULT_PATIENCE: Patience = { backoff_ms: [250, 1000, 3000], stall_ms: 30_000 };

/** A failure that another attempt may not meet. */
export class TransientError extends Error {}

export function interrupted(error: unknown): never {
  // fetch says only "fetch failed" or "terminated"; the reason is in the cause.
  throw new TransientError(messageOf((error instanceof Error && error.cause) || error) || messageOf(error));
}

export function notFound(model: string, reason: string): RequestError {
  const remedy = "Check the name and revision; if the model is gated or private, accept its licence and set HF_TOKEN.";
  return new RequestError("model_not_found", `The hub did not give ${model} (${reason}). ${remedy}`);
}

export function downloadFailed(model: string, reason: string): RequestError {
  const remedy = "Check the network, HF_ENDPOINT and HTTPS_PROXY, then try again.";
  return new RequestError("download_failed", `Could not download ${model}: ${reason}. ${remedy}`);
}

/** HTTP to the hub: the token, the proxy, retries, and what each status means. */
export class HubClient {
  readonly #settings: Settings;
  readonly #patience: Patience;
  #dispatcher: Dispatcher | undefined;

  constructor(settings: Settings, patience: Patience) {
    this.#settings = settings;
    this.#patience = patience;
  }

  url(model: string, path: string): URL {
    const address = this.#settings.endpoint + path;
    const url = URL.canParse(address) ? new URL(address) : undefined;
    // fetch refuses a password in a URL with an error that quotes it, and errors are shown to callers.
    if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
      throw downloadFailed(model, "HF_ENDPOINT must be an http or https URL without a user or password");
    }
    return url;
  }

  /** One attempt. Gives a successful response, or a 416 to a request with an offset. */
  async get(model: string, url: URL, offset = 0): Promise<Response> {
    // Imported here so that a start from the cache does not pay for it.
    const { fetch, EnvHttpProxyAgent } = await import("undici");
    const { stall_ms } = this.#patience;
    try {
      this.#dispatcher ??= new EnvHttpProxyAgent({
        ...this.#settings.proxies,
        headersTimeout: stall_ms,
        bodyTimeout: stall_ms,
      });
    } catch {
      throw downloadFailed(model, "HTTPS_PROXY or HTTP_PROXY is not a URL");
    }
    const headers: Record<string, string> = { "user-agent": "rewardline" };
    if (offset > 0) headers.range = `bytes=${offset}-`;
    const token = await this.#token(model);
    // fetch drops this header when a redirect leaves the origin.
    if (token) headers.authorization = `Bearer ${token}`;

    const response = await fetch(url, { headers, dispatcher: this.#dispatcher }).catch(interrupted);
    const { status } = response;
    if (response.ok || (status === 416 && offset > 0)) return response;
    await discard(response);
    const answered = new URL(response.url);
    // A refusal by the file store behind a redirect says nothing about the model or the token.
    if ([401, 403, 404].includes(status) && answered.origin === url.origin) throw notFound(model, `HTTP ${status}`);
    const reason = `${answered.host} answered HTTP ${status}`;
    throw status >= 500 || status === 429 || status === 408
      ? new TransientError(reason)
      : downloadFailed(model, reason);
  }

  /** Repeats `attempt` after transient failures. A new high of `reached` restores the retries. */
  async retry<T>(model: string, attempt: () => Promise<T>, reached = () => 0) {
    let furthest = reached();
    for (let failures = 0; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof TransientError)) throw error;
        if (reached() > furthest) {
          furthest = reached();
          failures = 0;
        }
        const wait_ms = this.#patience.backoff_ms[failures];
        if (wait_ms === undefined) throw downloadFailed(model, error.message);
        await sleep(wait_ms);
      }
    }
  }

  async #token(model: string): Promise<string | undefined> {
    // Read each time, so that logging in needs no restart.
    const token = this.#settings.token ?? (await readFile(this.#settings.token_file, "utf8").catch(() => "")).trim();
    // fetch would quote a malformed token in its error.
    if (/[^!-~]/.test(token)) throw downloadFailed(model, "HF_TOKEN or the token file holds more than a token");
    return token || undefined;
  }
}

/** Frees the connection of a response that will not be read further. */
export async function discard(response: Response): Promise<void> {
  await response.body?.cancel().catch(() => {});
}
