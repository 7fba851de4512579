import assert from "node:assert";
import { spawnSync } from "node:child_process";
import { setImmediate as otherWork } from "node:timers/promises";
import { median } from "../table.ts";
import { humanEvalRows, mbppRows } from "./code-rows.ts";
import type { Context, Report } from "./context.ts";

/** The sandbox against a new interpreter for each program. Only the sets' own solutions are run unconfined. */
export async function measure(context: Context): Promise<Report> {
  const rows = [...humanEvalRows(context), ...mbppRows(context)];
  const groups = rows.map(({ group }) => group);
  async function allPass(some: typeof groups): Promise<void> {
    const results = (await context.score("code", some)).flat();
    for (const [index, result] of results.entries()) assert(result.passed, JSON.stringify([some[index], result]));
  }
  const ways: Record<string, () => Promise<void>> = {
    "unsandboxed, one by one": async () => {
      for (const { script, id } of rows) {
        assert.equal(spawnSync(context.python, ["-I", "-c", script]).status, 0, id);
        // The client must see its idle connection close, or it would send on it.
        await otherWork();
      }
    },
    "Rewardline, a request a program, one by one": async () => {
      for (const group of groups) await allPass([group]);
    },
    "Rewardline, all in one request": () => allPass(groups),
  };
  await allPass(groups.slice(0, 8));
  const rates = Object.keys(ways).map((): number[] => []);
  for (let run = 0; run < context.runs; run++) {
    for (const [index, way] of Object.values(ways).entries()) {
      const startedAt = performance.now();
      await way();
      rates[index]?.push((1000 * rows.length) / (performance.now() - startedAt));
    }
  }
  const lines = Object.keys(ways).map((name, index) => {
    const own = rates[index] ?? [];
    const range = `${Math.min(...own).toFixed(1)} to ${Math.max(...own).toFixed(1)}`;
    return [name, median(own).toFixed(1), range, (median(own) / median(rates[0] ?? [])).toFixed(2)];
  });
  return {
    tables: [[[`${rows.length} programs`, "Programs/s", "Range", "Times unsandboxed"], ...lines]],
    differences: [],
  };
}
