import { expect } from "vitest";
import { KEY, type TestPlatform } from "./platform.ts";

interface Sending {
  method?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** Calls a platform with one key. An answer that is not JSON is left as `text`. */
export function withKey(url: string, key: string) {
  async function call(path: string, body?: unknown, { method, headers, signal }: Sending = {}) {
    const response = await fetch(url + path, {
      method: method ?? (body === undefined ? "GET" : "POST"),
      headers: { ...(key && { authorization: `Bearer ${key}` }), ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
      signal,
    });
    const text = Buffer.from(await response.arrayBuffer()).toString();
    const isJson = response.headers.get("content-type")?.includes("json");
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  }
  /** The body of an answer that must be a 200. */
  async function ok(path: string, body?: unknown, sending?: Sending) {
    const answer = await call(path, body, sending);
    expect(answer.status, answer.text).toBe(200);
    return answer.body;
  }
  return {
    key,
    call,
    ok,
    balance: () => ok("/v1/balance"),
    score: (scorer: unknown, groups: unknown[], rest = {}) => ok("/v1/score", { scorer, groups, ...rest }),
    /** Another key of the same account. */
    async newKey(options = {}) {
      const made = await ok("/v1/keys", options);
      return { ...withKey(url, made.key), keyId: made.id as string };
    },
  };
}

export async function newCustomer({ url }: Pick<TestPlatform, "url">, credit = 1_000_000, settings = {}) {
  const operator = withKey(url, KEY);
  const { id, key } = await operator.ok("/v1/accounts", { name: "Acme", ...settings });
  if (credit > 0) await operator.ok(`/v1/accounts/${id}/credits`, { amount_micros: credit });
  return { ...withKey(url, key), id: id as string };
}

/** A request for `count` checks, which cost 2 micro-units each by default. */
export function checks(count: number, more = {}) {
  return { scorer: "text", groups: [{ prompt: "", reference: "a", completions: Array(count).fill("a"), ...more }] };
}
