import type { Rotary } from "../families/rotary.ts";
import type { Rows } from "../graph/attention.ts";
import type { BlockRange, BuiltProgram, Segment } from "./protocol.ts";

export type Inputs = Record<string, { data: Int32Array | BigInt64Array | Float32Array; shape: number[] }>;

/** A segment with its place in the run. */
export interface PlacedSegment extends Segment {
  /** The row of its first token. */
  row: number;
  /** The position of its first token in its sequence. */
  position: number;
  /** The rows of the last layer that it takes: its reads, or else one that is thrown away. */
  lastLayerRows: number[];
}

// With a single query the runtime takes a matrix-vector kernel, which rounds differently.
export const MIN_QUERIES = 2;

export function placeSegments(segments: Segment[]): PlacedSegment[] {
  let nextRow = 0;
  return segments.map((segment) => {
    const row = nextRow;
    nextRow += segment.tokens.length;
    const position = segment.past.reduce((sum, range) => sum + range.end - range.start, 0);
    return { ...segment, row, position, lastLayerRows: segment.reads.length > 0 ? segment.reads : [0] };
  });
}

export function integers(values: number[], shape = [values.length]): Inputs[string] {
  return { data: Int32Array.from(values), shape };
}

export function sequence(length: number, first = 0): number[] {
  return Array.from({ length }, (_, index) => first + index);
}

/** Repeats the last item, so that padding points only at the sequence's own rows and a mate's NaN cannot reach it. */
export function padded(values: number[], length: number): number[] {
  return Array.from({ length }, (_, index) => values[Math.min(index, values.length - 1)] ?? 0);
}

export function tokenInputs(segments: PlacedSegment[], { rotaries, neighbourCount }: BuiltProgram): Inputs {
  const positions = segments.flatMap(({ tokens, position }) => sequence(tokens.length, position));
  const inputs: Inputs = {
    tokens: integers(segments.flatMap(({ tokens }) => [...tokens])),
    types: integers(segments.flatMap(({ tokens, types }) => [...(types ?? new Int32Array(tokens.length))])),
    positions: integers(positions),
    "read.rows": integers(segments.flatMap(({ row, lastLayerRows }) => lastLayerRows.map((index) => row + index))),
    "read.asked": askedInput(segments),
    neighbours: neighboursInput(segments, neighbourCount),
  };
  return Object.assign(inputs, ...rotaries.map((rotary, index) => rotaryInputs(positions, rotary, index)));
}

export function askedInput(segments: PlacedSegment[]): Inputs[string] {
  const lists = segments.flatMap(({ asked, lastLayerRows }) => lastLayerRows.map((_, read) => asked?.[read] ?? []));
  const longest = lists.reduce((most, { length }) => Math.max(most, length), 1);
  return integers(
    lists.flatMap((list) => padded(list, longest)),
    [lists.length, longest],
  );
}

/** The rows around each token. Beyond its sequence it has -1, where the graph keeps a row of zeros. */
function neighboursInput(segments: PlacedSegment[], count: number): Inputs[string] {
  const lists = segments.flatMap(({ row, tokens }) =>
    sequence(tokens.length).map((centre) =>
      sequence(count, centre - (count - 1) / 2).map((index) => (index in tokens ? row + index : -1)),
    ),
  );
  return integers(lists.flat(), [lists.length, count]);
}

export function rotaryInputs(positions: number[], { frequencies, scale }: Rotary, name: number): Inputs {
  const cos = new Float32Array(positions.length * frequencies.length);
  const sin = new Float32Array(cos.length);
  let index = 0;
  for (const position of positions) {
    for (const frequency of frequencies) {
      const angle = Math.fround(position * frequency);
      cos[index] = Math.cos(angle) * scale;
      sin[index++] = Math.sin(angle) * scale;
    }
  }
  const shape = [positions.length, frequencies.length];
  return { [`cos.${name}`]: { data: cos, shape }, [`sin.${name}`]: { data: sin, shape } };
}

/** Lays a layer's rows out as [sequences, queries], and says how far each sees and where each ends up. */
export function queryInputs(segments: PlacedSegment[], rows: Rows, isCausal: boolean): Inputs {
  const chosen = segments.map((segment) => ({
    ...segment,
    indices: rows === "all" ? sequence(segment.tokens.length) : segment.lastLayerRows,
  }));
  const queries = Math.max(MIN_QUERIES, ...chosen.map(({ indices }) => indices.length));
  const queryRows: number[][] = [];
  const lastSeen: number[][] = [];
  const slots: number[] = [];
  for (const [place, { indices, position, tokens }] of chosen.entries()) {
    queryRows.push(padded(sequence(indices.length, slots.length), queries));
    lastSeen.push(padded(indices, queries).map((index) => position + (isCausal ? index : tokens.length - 1)));
    slots.push(...sequence(indices.length, place * queries));
  }
  return {
    [`${rows}.query_rows`]: integers(queryRows.flat(), [segments.length, queries]),
    [`${rows}.last_seen`]: integers(lastSeen.flat(), [segments.length, 1, queries, 1]),
    [`${rows}.slots`]: integers(slots),
  };
}

/** Lays keys out as [sequences, positions], as rows of the distinct `past` ranges followed by the run's own tokens. */
export function keyInputs(segments: PlacedSegment[]): { inputs: Inputs; past: BlockRange[]; pastRows: number } {
  const past: BlockRange[] = [];
  const firstRows = new Map<string, number>();
  let pastRows = 0;
  const cachedRows = segments.map((segment) =>
    segment.past.flatMap((range) => {
      const name = `${range.block}/${range.start}/${range.end}`;
      if (!firstRows.has(name)) {
        firstRows.set(name, pastRows);
        past.push(range);
        pastRows += range.end - range.start;
      }
      return sequence(range.end - range.start, firstRows.get(name));
    }),
  );
  const keys = Math.max(...segments.map(({ position, tokens }) => position + tokens.length));
  const keyRows = segments.flatMap(({ row, tokens }, place) =>
    padded([...(cachedRows[place] ?? []), ...sequence(tokens.length, pastRows + row)], keys),
  );
  const shares = new Float32Array(segments.length * keys);
  for (const [place, { tokens }] of segments.entries()) {
    shares.fill(1 / tokens.length, place * keys, place * keys + tokens.length);
  }
  const inputs = {
    key_rows: integers(keyRows, [segments.length, keys]),
    key_positions: integers(sequence(keys)),
    key_shares: { data: shares, shape: [segments.length, 1, keys] },
  };
  return { inputs, past, pastRows };
}
