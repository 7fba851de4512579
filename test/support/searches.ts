import { withJobs } from "./jobs.ts";

/** A ranker and a verifier that read what `recorded` wrote, at the costs of ADAP's worked example. */
export const BY_FIELDS = {
  ranker: { type: "field", path: "rank" },
  verifier: { type: "field", path: "ok" },
  costs: { draw: 1, verify: 10 },
};

/** Candidates that rank in their own order. */
export const recorded = (count: number, passing: number[] = []) =>
  Array.from({ length: count }, (_, index) => ({
    text: `Candidate ${index}`,
    metadata: { rank: 0 - index, ok: passing.includes(index) ? 1 : 0 },
  }));

/** Searches over plain HTTP, with one key. */
export function withSearches(url: string, key: string) {
  const jobs = withJobs(url, key);
  const start = (request: object) =>
    jobs.ok(
      "/v1/searches",
      "prompts" in request || "dataset" in request ? request : { prompt: "Solve it.", ...request },
    );
  const settled = (id: string) => jobs.until(`/v1/searches/${id}`, ({ status }) => status !== "running");
  return {
    ...{ ...jobs, start, settled },
    search: async (request: object) => settled((await start(request)).id),
    async trace(id: string, query = "limit=1000") {
      const all = [];
      for (let from = 0; ; ) {
        const { events, next } = await jobs.ok(`/v1/searches/${id}/trace?from=${from}&${query}`);
        if (events.length === 0) return all;
        all.push(...events);
        from = next;
      }
    },
    async outcomes(id: string, query = "") {
      const all = [];
      for (let from = 0; from !== null; ) {
        const { results, next } = await jobs.ok(`/v1/searches/${id}/results?from=${from}&${query}`);
        all.push(...results);
        from = next;
      }
      return all;
    },
  };
}
