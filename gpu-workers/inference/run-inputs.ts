import type { Rotary } from "../families/rotary.ts";
import type { BlockRange, Segment } from "./protocol.ts";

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

export function placeSegments(segments: Segment[]): PlacedSegment[] {
  let nextRow = 0;
  return segments.map((segment) => {
    const row = nextRow;
    nextRow += segment.tokens.length;
    const position = segment.past.reduce((sum, range) => sum + range.end - range.start, 0);
    return { ...segment, row, position, lastLayerRows: segment.reads.length > 0 ? segment.reads : [0] };
  });
}

export function integers(values: number[]): Inputs[string] {
  return { data: new Int32Array(values), shape: [values.length] };
}

export function sequence(length: number, first = 0): number[] {
  return Array.from({ length }, (_, index) => first + index);
}

export function tokenInputs(segments: PlacedSegment[], rotary: Rotary | undefined): Inputs {
  const positions = segments.flatMap(({ tokens, position }) => sequence(tokens.length, position));
  const inputs: Inputs = {
    tokens: integers(segments.flatMap(({ tokens }) => [...tokens])),
    types: integers(segments.flatMap(({ tokens, types }) => [...(types ?? new Int32Array(tokens.length))])),
    positions: integers(positions),
    "read.rows": integers(segments.flatMap(({ row, lastLayerRows }) => lastLayerRows.map((index) => row + index))),
  };
  return rotary ? { ...inputs, ...rotaryInputs(positions, rotary) } : inputs;
}

function rotaryInputs(positions: number[], { frequencies, scale }: Rotary): Inputs {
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
  return { cos: { data: cos, shape }, sin: { data: sin, shape } };
}

/** Lists each sequence's keys in turn, as rows of the distinct `past` ranges followed by the run's own tokens. */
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
  const keyRows = segments.flatMap(({ row, tokens }, place) => [
    ...(cachedRows[place] ?? []),
    ...sequence(tokens.length, pastRows + row),
  ]);
  return { inputs: { key_rows: integers(keyRows) }, past, pastRows };
}
