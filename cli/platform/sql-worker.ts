import { randomBytes } from "node:crypto";
import type { Miniflare, WorkerOptions } from "miniflare";

export type Statement = [sql: string, ...parameters: string[]];
/** Runs statements in one transaction, and gives the rows of each. */
export type RunBatch = (statements: Statement[]) => Promise<Record<string, unknown>[][]>;

const SCRIPT = `export default {
  async fetch(request, { DB, TOKEN }) {
    if (request.headers.get("authorization") !== TOKEN) return new Response(null, { status: 401 });
    const statements = (await request.json()).map(([sql, ...parameters]) => DB.prepare(sql).bind(...parameters));
    return DB.batch(statements).then(
      (answers) => Response.json(answers.map(({ results }) => results)),
      (error) => new Response(error.message, { status: 500 }),
    );
  },
};`;

/**
 * A Worker through which this process reaches D1. It must be Miniflare's first. Miniflare's own proxy for bindings
 * makes synchronous calls, which now and then fail an assertion on a busy machine.
 */
export function sqlWorker(d1Databases: Record<string, string>): {
  options: WorkerOptions;
  on(miniflare: Miniflare): RunBatch;
} {
  const token = randomBytes(24).toString("hex");
  return {
    options: { name: "sql", modules: true, script: SCRIPT, d1Databases, bindings: { TOKEN: token } },
    on: (miniflare) => async (statements) => {
      const request = { method: "POST", headers: { authorization: token }, body: JSON.stringify(statements) };
      const response = await miniflare.dispatchFetch("http://localhost/", request);
      if (!response.ok) throw new Error(await response.text());
      return (await response.json()) as Record<string, unknown>[][];
    },
  };
}
