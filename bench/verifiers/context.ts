import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Group, Result, Rewardline, Scorer } from "../../cli/client/index.ts";
import type { Table } from "../table.ts";

export interface Report {
  tables: Table[];
  /** A line for each row on which a verdict and its label differ. */
  differences: string[];
}

/** What each part of the verifiers' benchmark is given. */
export class Context {
  readonly client: Rewardline;
  readonly data: string;
  /** It has the packages of requirements.txt. The sandbox runs it too. */
  readonly python: string;
  readonly threads: number;
  readonly runs: number;

  constructor(given: Pick<Context, "client" | "data" | "python" | "threads" | "runs">) {
    ({ client: this.client, data: this.data, python: this.python, threads: this.threads, runs: this.runs } = given);
  }

  rows<Row>(folder: string): Row[] {
    const lines = readFileSync(join(this.data, folder, "rows.jsonl"), "utf8").split("\n");
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  }

  /** Over HTTP, through the edge. */
  async score(scorer: Scorer, groups: Group[]): Promise<Result[][]> {
    return (await this.client.score({ scorer, groups })).groups.map(({ results }) => results);
  }

  /** Runs a script of this folder, which reads JSON on its standard input and prints JSON. */
  async runPython<Printed>(script: string, input: unknown): Promise<Printed> {
    const running = promisify(execFile)(this.python, [join(import.meta.dirname, script)], { maxBuffer: 2 ** 28 });
    running.child.stdin?.end(JSON.stringify(input));
    return JSON.parse((await running).stdout);
  }
}

export function share(part: number, whole: number): string {
  return `${part} of ${whole} (${((100 * part) / whole).toFixed(1)}%)`;
}
