import { expect } from "vitest";
import type { ScoreResponse } from "../../shared/schemas/score.ts";
import { COMMAND, type Environment, isolated, startProcess } from "./command.ts";
import { scratchFolder } from "./scratch.ts";

export const KEY = "operator-key-for-tests";

export type TestPlatform = Awaited<ReturnType<typeof startPlatform>>;

/** The built `rewardline serve`, with workerd, D1 and ONNX Runtime. It is stopped when the test file is done. */
export async function startPlatform({
  args = [] as string[],
  env = isolated() as Environment,
  data = scratchFolder(),
  program = COMMAND,
} = {}) {
  const command = startProcess(process.execPath, [program, "serve", "--port", "0", "--data", data, ...args], {
    ...env,
    REWARDLINE_API_KEY: KEY,
  });
  const [url] = await command.printed(/http:\/\/[\d.:]+/);

  async function call(path: string, body?: unknown, { key = KEY, signal = undefined as AbortSignal | undefined } = {}) {
    const response = await fetch(url + path, {
      method: body === undefined ? "GET" : "POST",
      headers: key ? { authorization: `Bearer ${key}` } : {},
      body: typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
      signal,
    });
    return { status: response.status, headers: response.headers, body: await response.json() };
  }

  async function score(scorer: unknown, groups: unknown[], rest = {}): Promise<ScoreResponse> {
    const { status, body } = await call("/v1/score", { scorer, groups, ...rest });
    expect(status, JSON.stringify(body.error)).toBe(200);
    return body;
  }

  return {
    ...command,
    url,
    data,
    env,
    call,
    score,
    results: async (scorer: unknown, prompt: unknown, completions: unknown[]) =>
      (await score(scorer, [{ prompt, completions }])).groups[0].results,
    /** Fails the test unless every completion has a score. */
    async scores(scorer: unknown, prompt: unknown, completions: unknown[]) {
      const { results } = (await score(scorer, [{ prompt, completions }])).groups[0];
      expect(results.flatMap(({ error }) => error ?? [])).toEqual([]);
      return results.map((result) => result.score as number);
    },
    /** The error of a request that must fail as a whole. */
    async refusal(scorer: unknown, groups: unknown[] = [{ prompt: "Hello", completions: ["Hi"] }], rest = {}) {
      const { status, body } = await call("/v1/score", { scorer, groups, ...rest });
      expect(status).not.toBe(200);
      return { status, ...body.error };
    },
  };
}
