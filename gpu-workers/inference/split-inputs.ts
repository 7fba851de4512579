import type { Side } from "../graph/split-attention.ts";
import type { BuiltProgram } from "./protocol.ts";
import {
  askedInput,
  type Inputs,
  integers,
  MIN_QUERIES,
  type PlacedSegment,
  padded,
  rotaryInputs,
  sequence,
} from "./run-inputs.ts";

/** A sequence among the distinct tokens of a run. */
interface Packed {
  /** The row of each of its tokens. Those that it shares are its lead's. */
  rows: number[];
  sharedTokens: number;
}

/** Packs the distinct tokens of whole sequences, and lays them out for `graph/split-attention.ts`. */
export function splitInputs(segments: PlacedSegment[], { rotaries }: BuiltProgram): Inputs {
  const packed: Packed[] = [];
  const tokens: number[] = [];
  const positions: number[] = [];
  for (const { lead, tokens: own } of segments) {
    const rows = (lead && packed[lead.index]?.rows.slice(0, lead.sharedTokens)) ?? [];
    packed.push({ rows, sharedTokens: rows.length });
    for (let position = rows.length; position < own.length; position++) {
      rows.push(tokens.length);
      tokens.push(own[position] ?? 0);
      positions.push(position);
    }
  }
  const readRows = segments.flatMap(({ lastLayerRows }, place) =>
    lastLayerRows.map((read) => packed[place]?.rows[read] ?? 0),
  );
  const placesInReads = new Map(readRows.map((row, place) => [row, place]));
  const inputs: Inputs = {
    tokens: integers(tokens),
    "read.rows": integers(readRows),
    "read.asked": askedInput(segments),
  };

  const slots = new Int32Array(tokens.length);
  let nextSlot = 0;
  for (const side of ["leads", "followers"] as const) {
    const members = packed.filter(({ sharedTokens }) => sharedTokens > 0 === (side === "followers"));
    const { queryRows, shape, ...laidOut } = layOut(side, members);
    for (const row of queryRows) {
      if (row !== undefined) slots[row] = nextSlot;
      nextSlot++;
    }
    // Queries do not meet each other, so any row can stand in for one whose output is not wanted.
    Object.assign(inputs, laidOut.inputs, {
      [`${side}.all.query_rows`]: integers(
        queryRows.map((row) => row ?? 0),
        shape,
      ),
      [`${side}.read.query_rows`]: integers(
        queryRows.map((row) => placesInReads.get(row ?? -1) ?? 0),
        shape,
      ),
    });
  }
  inputs["all.slots"] = { data: slots, shape: [slots.length] };
  inputs["read.slots"] = integers(readRows.map((row) => slots[row] ?? 0));
  return Object.assign(inputs, ...rotaries.map((rotary, index) => rotaryInputs(positions, rotary, index)));
}

/** Keys are padded on the right, and so are the leads' queries. The followers' are padded on the left. */
function layOut(side: Side, members: Packed[]): { queryRows: (number | undefined)[]; shape: number[]; inputs: Inputs } {
  // The operator takes no empty batch, so a side with no member gets one that has no query of its own.
  const sequences = members.length > 0 ? members : [{ rows: [0], sharedTokens: 1 }];
  const queries = Math.max(MIN_QUERIES, ...sequences.map(({ rows, sharedTokens }) => rows.length - sharedTokens));
  const keys = Math.max(queries, ...sequences.map(({ rows }) => rows.length));
  const positions = sequences.map(({ rows }) => sequence(queries, side === "leads" ? 0 : rows.length - queries));
  const queryRows = sequences.flatMap(({ rows, sharedTokens }, place) =>
    (positions[place] ?? []).map((position) => (position < sharedTokens ? undefined : rows[position])),
  );
  const count = sequences.length;
  const inputs = {
    [`${side}.key_rows`]: integers(
      sequences.flatMap(({ rows }) => padded(rows, keys)),
      [count, keys],
    ),
    [`${side}.key_positions`]: integers(sequence(keys)),
    [`${side}.query_positions`]: integers(
      positions.flat().map((position) => Math.max(0, position)),
      [count, 1, queries, 1],
    ),
    [`${side}.lengths`]: { data: BigInt64Array.from(sequences, ({ rows }) => BigInt(rows.length)), shape: [count] },
  };
  return { queryRows, shape: [count, queries], inputs };
}
