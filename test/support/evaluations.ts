import { expect } from "vitest";
import { withJobs } from "./jobs.ts";

/** Scores a completion by what its metadata has under `path`. */
export const field = (path: string) => ({ type: "field", path });

/** Evaluations over plain HTTP, with one key. */
export function withEvaluations(url: string, key: string) {
  const api = withJobs(url, key);
  const settled = (id: string) =>
    api.until(`/v1/evaluations/${id}`, ({ status }) => status !== "queued" && status !== "running");
  const start = async (request: object) => settled((await api.ok("/v1/evaluations", request)).id);
  const page = (id: string, query = "") => api.ok(`/v1/evaluations/${id}/rows?${query}`);
  return {
    ...{ ...api, settled, start, page },
    /** An evaluation that must complete. */
    async evaluated(request: object) {
      const evaluation = await start(request);
      expect([evaluation.status, evaluation.error]).toEqual(["completed", null]);
      return evaluation;
    },
    /** The error of a request that must be refused. */
    async refused(request: object) {
      const { status, body } = await api.call("/v1/evaluations", request);
      expect(status, JSON.stringify(body)).not.toBe(200);
      return body.error;
    },
    /** The numbers of the rows behind a figure, from all its pages. */
    async rowsBehind(id: string, query: string): Promise<number[]> {
      const numbers = [];
      for (let from = 0; from !== null; ) {
        const { rows, next, total } = await page(id, `${query}&from=${from}&limit=7`);
        numbers.push(...rows.map(({ row }) => row));
        if (next === null) expect(numbers).toHaveLength(total);
        from = next;
      }
      return numbers;
    },
  };
}
