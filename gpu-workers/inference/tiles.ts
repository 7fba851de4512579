import type { Rows } from "../graph/attention.ts";
import { type Inputs, integers, type PlacedSegment, sequence } from "./run-inputs.ts";

/** Smaller tiles skip more of the keys that a causal query cannot see, and larger ones suit the matrix kernel. */
const TILE_QUERIES = 128;
// With a single query the runtime takes a matrix-vector kernel, which rounds differently.
const MIN_QUERIES = 2;

/** Some queries of one sequence, which attend together. */
interface Tile {
  /** Their rows in the layer. The last is repeated when there are too few. */
  queryRows: number[];
  realQueries: number;
  /** For each query, the position of the last key that it sees. */
  lastSeen: number[];
  /** Where its sequence starts in `key_rows`. */
  firstKey: number;
  keys: number;
}

function cutIntoTiles(segments: PlacedSegment[], rows: Rows, isCausal: boolean): Tile[] {
  const tiles: Tile[] = [];
  let firstRow = 0;
  let firstKey = 0;
  for (const { tokens, position, lastLayerRows } of segments) {
    const indices = rows === "all" ? sequence(tokens.length) : lastLayerRows;
    const size = Math.ceil(indices.length / Math.ceil(indices.length / TILE_QUERIES));
    for (let start = 0; start < indices.length; start += size) {
      const realQueries = Math.min(size, indices.length - start);
      const places = sequence(Math.max(MIN_QUERIES, realQueries)).map((at) => start + Math.min(at, realQueries - 1));
      const lastSeen = places.map((place) => position + (isCausal ? (indices[place] ?? 0) : tokens.length - 1));
      const queryRows = places.map((place) => firstRow + place);
      tiles.push({ queryRows, realQueries, lastSeen, firstKey, keys: Math.max(...lastSeen) + 1 });
    }
    firstRow += indices.length;
    firstKey += position + tokens.length;
  }
  return tiles;
}

/** Fills the inputs that `PackedAttention.attend` declares for one choice of rows. */
export function tileInputs(segments: PlacedSegment[], rows: Rows, isCausal: boolean, windows: number[]): Inputs {
  const tiles = cutIntoTiles(segments, rows, isCausal);
  const queryStarts = runningTotals(tiles.map(({ queryRows }) => queryRows.length));
  const maskStarts = runningTotals(tiles.map(({ queryRows, keys }) => queryRows.length * keys));
  const perTile = (values: number[]): Inputs[string] => ({
    data: BigInt64Array.from(values, BigInt),
    shape: [tiles.length, values.length / tiles.length],
  });
  const inputs: Inputs = {
    tile_count: { data: BigInt64Array.of(BigInt(tiles.length)), shape: [] },
    query_rows: integers(tiles.flatMap(({ queryRows }) => queryRows)),
    query_starts: perTile(queryStarts.slice(0, -1)),
    query_ends: perTile(queryStarts.slice(1)),
    key_starts: perTile(tiles.map(({ firstKey }) => firstKey)),
    key_ends: perTile(tiles.map(({ firstKey, keys }) => firstKey + keys)),
    mask_starts: perTile(maskStarts.slice(0, -1)),
    mask_ends: perTile(maskStarts.slice(1)),
    mask_shapes: perTile(tiles.flatMap(({ queryRows, keys }) => [queryRows.length, keys])),
    slots: integers(tiles.flatMap(({ realQueries }, tile) => sequence(realQueries, queryStarts[tile]))),
  };
  for (const window of windows) inputs[`mask.${window}`] = maskOf(tiles, maskStarts.at(-1) ?? 0, window);
  return Object.fromEntries(Object.entries(inputs).map(([name, input]) => [`${rows}.${name}`, input]));
}

/** Each tile's [queries, keys], end to end: 0 where a query sees a key, and minus infinity elsewhere. */
function maskOf(tiles: Tile[], cells: number, window: number): Inputs[string] {
  const data = new Float32Array(cells);
  let start = 0;
  for (const { lastSeen, keys } of tiles) {
    for (const last of lastSeen) {
      data.fill(-Infinity, start, start + Math.max(0, last + 1 - window));
      data.fill(-Infinity, start + last + 1, start + keys);
      start += keys;
    }
  }
  return { data, shape: [cells] };
}

function runningTotals(sizes: number[]): number[] {
  const totals = [0];
  for (const size of sizes) totals.push((totals.at(-1) ?? 0) + size);
  return totals;
}
