// An evaluation's rows are one stored file of JSON. Each scorer has an index from what they count towards to their bytes.
import type { PageCall, StoredFile } from "../../../shared/file-protocol.ts";
import { LIMITS, MIB } from "../../../shared/limits.ts";
import type {
  EvaluatedCompletion,
  EvaluationRow,
  EvaluationRows,
  EvaluationRowsQuery,
} from "../../../shared/schemas/evaluations.ts";
import { overlapped } from "../../overlapped.ts";
import type { Blobs } from "../blobs.ts";

type StoredCompletion = Omit<EvaluatedCompletion, "matches">;
export type StoredRow = Omit<EvaluationRow, "completions"> & { completions: StoredCompletion[] };

/** All that a query can ask of a completion. */
type Traits = Pick<StoredRow, "subset" | "step"> &
  Pick<StoredCompletion, "probe"> &
  Partial<Pick<StoredCompletion["scorers"][number], "outcomes" | "bin">>;

interface RowIndex {
  file: StoredFile;
  /** Where each row ends in it. */
  ends: number[];
  entries: { traits: Traits; rows: number[] }[];
}

const PART_BYTES = 4 * MIB;
/** A page ends with the row that takes it past this. */
const PAGE_BYTES = 2 * MIB;
const PAGE_ROWS = 20;

function traitsOf({ subset, step }: StoredRow, { probe, scorers }: StoredCompletion, scorer: number): Traits {
  return { subset, step, probe, outcomes: scorers[scorer]?.outcomes, bin: scorers[scorer]?.bin };
}

function meets(traits: Traits, query: EvaluationRowsQuery): boolean {
  const isEqual = (name: "subset" | "step" | "probe" | "bin"): boolean =>
    query[name] === undefined || query[name] === traits[name];
  const hasOutcome = query.outcome === undefined || traits.outcomes?.includes(query.outcome) === true;
  return hasOutcome && (["subset", "step", "probe", "bin"] as const).every(isEqual);
}

/** A page passes through the edge's memory, and probes and scorers multiply a row. */
function withoutText(row: StoredRow): StoredRow {
  const completions = row.completions.map((each) => ({
    ...each,
    completion: null,
    scorers: each.scorers.map((marked) => ({ ...marked, result: { ...marked.result, details: undefined } })),
  }));
  const problem = "The row is too large to show here. Read it among its dataset's rows.";
  return { ...row, prompt: null, reference: undefined, problem, completions };
}

/** Takes every row, in order. */
export class RowStore {
  readonly #prefix: string;
  readonly #blobs: Blobs;
  readonly #entries: Map<string, RowIndex["entries"][number]>[];
  readonly #ends: number[] = [];
  #waiting: Buffer[] = [];
  #parts = 0;

  constructor(prefix: string, scorers: number, blobs: Blobs) {
    this.#prefix = prefix;
    this.#blobs = blobs;
    this.#entries = Array.from({ length: scorers }, () => new Map());
  }

  get #bytes(): number {
    return this.#ends.at(-1) ?? 0;
  }

  async add(row: StoredRow): Promise<void> {
    for (const [scorer, entries] of this.#entries.entries()) {
      for (const completion of row.completions) {
        const traits = traitsOf(row, completion, scorer);
        const key = JSON.stringify(traits);
        const entry = entries.get(key);
        if (!entry) entries.set(key, { traits, rows: [row.row] });
        else if (entry.rows.at(-1) !== row.row) entry.rows.push(row.row);
      }
    }
    const whole = Buffer.from(JSON.stringify(row));
    const bytes = whole.length > LIMITS.rowBytes ? Buffer.from(JSON.stringify(withoutText(row))) : whole;
    this.#waiting.push(bytes);
    this.#ends.push(this.#bytes + bytes.length);
    while (this.#bytes >= (this.#parts + 1) * PART_BYTES) await this.#storePart();
  }

  /** Gives the size of the rows. */
  async finish(): Promise<number> {
    await this.#storePart();
    const file = { name: "", blob: `${this.#prefix}rows`, bytes: this.#bytes, part_bytes: PART_BYTES };
    for (const [scorer, entries] of this.#entries.entries()) {
      const index: RowIndex = { file, ends: this.#ends, entries: [...entries.values()] };
      await this.#blobs.put(`${this.#prefix}index/${scorer}`, JSON.stringify(index));
    }
    return file.bytes;
  }

  #storePart(): Promise<void> {
    const bytes = Buffer.concat(this.#waiting);
    this.#waiting = [bytes.subarray(PART_BYTES)];
    return this.#blobs.put(`${this.#prefix}rows/${this.#parts++}`, bytes.subarray(0, PART_BYTES));
  }
}

export async function readPage({ from: prefix, query }: PageCall, blobs: Blobs): Promise<EvaluationRows> {
  const { scorer = 0, from = 0, limit = PAGE_ROWS } = query;
  const { file, ends, entries } = await blobs.json<RowIndex>(`${prefix}index/${scorer}`);
  const isWanted = new Uint8Array(ends.length);
  for (const { traits, rows } of entries) if (meets(traits, query)) for (const row of rows) isWanted[row] = 1;

  const spans: [start: number, end: number][] = [];
  let [next, bytes] = [isWanted.indexOf(1, from), 0];
  for (; next !== -1 && spans.length < limit && bytes < PAGE_BYTES; next = isWanted.indexOf(1, next + 1)) {
    const [start, end] = [ends[next - 1] ?? 0, ends[next] as number];
    spans.push([start, end]);
    bytes += end - start;
  }
  const rows: EvaluationRow[] = [];
  for await (const stored of overlapped(spans, (span) => blobs.rangesOf(file).slice(...span))) {
    const row: StoredRow = JSON.parse(Buffer.from(stored).toString());
    const completions = row.completions.map((each) => ({
      ...each,
      matches: meets(traitsOf(row, each, scorer), query),
    }));
    rows.push({ ...row, completions });
  }
  return { rows, total: isWanted.reduce((sum, flag) => sum + flag, 0), next: next === -1 ? null : next };
}
