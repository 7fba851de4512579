import { RequestError } from "../../shared/errors.ts";
import { scanJson } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { ROW_TOO_LARGE } from "../../shared/rows/table.ts";
import type { Appended } from "../../shared/schemas/datasets.ts";
import { PARTS_PER_LIMIT, refusalAt } from "./parts.ts";
import { RewardlineError } from "./rewardline-error.ts";
import type { Transport } from "./transport.ts";

/** Sends one request at a time, which keeps the rows in order. */
export async function appendInParts(
  transport: Transport,
  path: string,
  rows: Iterable<unknown> | AsyncIterable<unknown>,
  signal: AbortSignal | undefined,
): Promise<Appended> {
  const total: Appended = { rows: 0, bad_rows: 0, problems: [] };
  let part: string[] = [];
  let filled = 0;
  async function send(): Promise<void> {
    const added = await transport.send<Appended>(path, `{"rows":[${part.join(",")}]}`, signal);
    // The platform counts a request's rows as lines, and the caller counts them within the whole.
    const problems = added.problems.map((problem) =>
      problem.replace(/^Line (\d+)/, (_, line: string) => `rows[${total.rows + Number(line) - 1}]`),
    );
    total.rows += added.rows;
    total.bad_rows += added.bad_rows;
    total.problems = [...total.problems, ...problems].slice(0, LIMITS.reportedProblems);
    part = [];
    filled = 0;
  }
  try {
    // A list can be checked whole, so a row that cannot be sent is refused before any is.
    if (Array.isArray(rows)) rows.forEach(measured);
    for await (const row of rows) {
      const { text, share } = measured(row, total.rows + part.length);
      if (filled > 0 && filled + share > 1 / PARTS_PER_LIMIT) await send();
      part.push(text);
      filled += share;
    }
    if (part.length > 0) await send();
  } catch (error) {
    if (error instanceof RewardlineError) error.appendedRows = total.rows;
    throw error;
  }
  return total;
}

/** A row's JSON, and the share of one request's limits that it takes. */
function measured(row: unknown, index: number): { text: string; share: number } {
  try {
    // The platform, too, keeps an integer beyond a double as its digits.
    const text = JSON.stringify(row ?? null, (_, value: unknown) =>
      typeof value === "bigint" ? digitsOf(value) : value,
    );
    const bytes = Buffer.byteLength(text);
    if (bytes > LIMITS.rowBytes) throw new RequestError("limit_exceeded", ROW_TOO_LARGE);
    // Two brackets stand for the request's object and its list of rows.
    const { values } = scanJson(`[[${text}]]`);
    return { text, share: Math.max((bytes + 1) / LIMITS.requestBytes, values / LIMITS.jsonValues) };
  } catch (error) {
    throw refusalAt(`rows[${index}]`, error);
  }
}

function digitsOf(integer: bigint): number | string {
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : `${integer}`;
}
