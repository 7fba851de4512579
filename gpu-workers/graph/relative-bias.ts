import type { AttentionLayer } from "./attention.ts";
import type { Graph, Value } from "./graph.ts";
import { ElementType } from "./onnx.ts";

export interface RelativePositions {
  heads: number;
  headWidth: number;
  scale: number;
  maxTokens: number;
  /** The row of the position table for a query's position less a key's. */
  rowOf(distance: number): number;
}

/** A layer's projections of the position table, each [rows, heads * headWidth]. */
export interface PositionTerms {
  keys: Value | undefined;
  queries: Value | undefined;
}

/** DeBERTa's attention: each query also meets a key for its distance, and each key a query for it. */
export function relativeBias(
  graph: Graph,
  { heads, headWidth, scale, maxTokens, rowOf }: RelativePositions,
): (terms: PositionTerms) => AttentionLayer["bias"] {
  const transpose = (x: Value, perm: number[]): Value => graph.op("Transpose", [x], { perm });
  const rowsByDistance = Int32Array.from({ length: 2 * maxTokens }, (_, index) => rowOf(index - maxTokens));
  const data = new Uint8Array(rowsByDistance.buffer);
  const lookUp = graph.initializer({ name: "rows_by_distance", type: ElementType.int32, shape: [2 * maxTokens], data });

  /** [sequences, heads, queries, keys], which the layers that have the same rows share. */
  const tableRows = (distances: Value): Value =>
    graph.once(`${distances}/table_rows`, () => {
      const rows = graph.op("Gather", [lookUp, graph.op("Add", [distances, graph.scalar("int32", maxTokens)])]);
      return graph.op("Expand", [rows, graph.int64s([1, heads, 1, 1])]);
    });

  function meet(tokens: Value, positions: Value, rows: Value): Value {
    const byHead = transpose(graph.reshape(tokens, [0, 0, heads, headWidth]), [0, 2, 1, 3]);
    const table = transpose(graph.reshape(positions, [-1, heads, headWidth]), [1, 2, 0]);
    const products = graph.op("MatMul", [byHead, graph.op("Mul", [table, graph.scalar("float32", scale)])]);
    return graph.op("GatherElements", [products, rows], { axis: 3 });
  }

  return ({ keys, queries }) =>
    (query, key, distances) => {
      const rows = tableRows(distances);
      const rowsByKey = (): Value => graph.once(`${rows}/by_key`, () => transpose(rows, [0, 1, 3, 2]));
      return [
        ...(keys ? [meet(query, keys, rows)] : []),
        ...(queries ? [transpose(meet(key, queries, rowsByKey()), [0, 1, 3, 2])] : []),
      ];
    };
}
