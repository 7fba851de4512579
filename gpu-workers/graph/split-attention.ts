import type { AttentionLayer } from "./attention.ts";
import type { Graph, Value } from "./graph.ts";
import { ElementType } from "./onnx.ts";

/** A lead is computed whole. A follower starts as a lead does, and computes only the rest. */
export type Side = "leads" | "followers";

/**
 * Causal attention for a run that holds whole sequences and keeps nothing, since a cache would cross from the GPU to
 * the host at every run. Leads and followers have a call each, and neither has a mask, which would rule out flash
 * attention. `inference/split-inputs.ts` fills the inputs that are declared here.
 */
export function splitAttention(
  graph: Graph,
  [query, key, value]: [Value, Value, Value],
  { rows, heads, keyHeads, headWidth, window, scale, cap }: AttentionLayer,
): Value {
  function attend(side: Side): Value {
    const queryRows = graph.input(`${side}.${rows}.query_rows`, ElementType.int32, [side, `${side}.queries`]);
    const keyRows = graph.input(`${side}.key_rows`, ElementType.int32, [side, `${side}.keys`]);
    const inputs = [
      graph.op("Gather", [query, queryRows]),
      ...[key, value].map((x) => graph.op("Gather", [x, keyRows])),
    ];
    if (window !== undefined) inputs.push(windowMask(graph, side, window));
    // Given the number of keys, the operator lines the last query up with the last key.
    else if (side === "followers") inputs.push("", "", "", graph.input("followers.lengths", ElementType.int64, [side]));
    const attended = graph.op("Attention", inputs, {
      q_num_heads: heads,
      kv_num_heads: keyHeads,
      is_causal: window === undefined ? 1 : 0,
      ...(scale && { scale: { float: scale } }),
      ...(cap && { softcap: { float: cap } }),
    });
    return graph.reshape(attended, [-1, heads * headWidth]);
  }
  const both = graph.op("Concat", [attend("leads"), attend("followers")], { axis: 0 });
  return graph.op("Gather", [both, graph.input(`${rows}.slots`, ElementType.int32, [rows])]);
}

/** [sequences, 1, queries, keys]: whether a query sees a key. The operator has no window of its own. */
function windowMask(graph: Graph, side: Side, window: number): Value {
  return graph.once(`${side}/mask/${window}`, () => {
    const queries = graph.input(`${side}.query_positions`, ElementType.int32, [side, 1, `${side}.queries`, 1]);
    const keys = graph.input(`${side}.key_positions`, ElementType.int32, [`${side}.keys`]);
    const tooFar = graph.op("Sub", [queries, graph.scalar("int32", window)]);
    return graph.op("And", [graph.op("LessOrEqual", [keys, queries]), graph.op("Less", [tooFar, keys])]);
  });
}
