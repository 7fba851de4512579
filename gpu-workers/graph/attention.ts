import type { Graph, Value } from "./graph.ts";
import { ElementType } from "./onnx.ts";

/** Which tokens a layer computes: all of the run's, or (in the last layer) only those whose output is read. */
export type Rows = "all" | "read";

export interface AttentionLayer {
  rows: Rows;
  heads: number;
  keyHeads: number;
  headWidth: number;
  /** How many tokens, itself included, a token can see. */
  window?: number | undefined;
}

/**
 * How the tokens of a run meet. A run packs stretches of several sequences as [tokens, width], so that norms and
 * matrix products see no padding, and only attention lays them out by sequence. There each key sits at its own
 * position, whether it is cached or new, which gives the same bits however sequences are cut or packed.
 * `inference/run-inputs.ts` fills the inputs that are declared here.
 */
export class PackedAttention {
  /** The widths of the cached tensors, `past.N` in and `new.N` out: a key and a value for each causal layer. */
  readonly cacheWidths: number[] = [];
  readonly #graph: Graph;
  readonly #isCausal: boolean;
  readonly #masks = new Map<string, Value>();

  constructor(graph: Graph, isCausal: boolean) {
    this.#graph = graph;
    this.#isCausal = isCausal;
  }

  /** A number for each token of the run. */
  perToken(name: "tokens" | "positions" | "types"): Value {
    return this.#graph.input(name, ElementType.int32, ["all"]);
  }

  select(x: Value, rows: Rows): Value {
    if (rows === "all") return x;
    return this.#graph.op("Gather", [x, this.#graph.input("read.rows", ElementType.int32, ["read"])]);
  }

  /** Applies the rotary position embedding to [rows, heads * headWidth]. */
  rotate(x: Value, rows: Rows, heads: number, headWidth: number): Value {
    const graph = this.#graph;
    const angles = ["cos", "sin"].map((name) => {
      const table = graph.input(name, ElementType.float32, ["all", headWidth / 2]);
      return graph.reshape(this.select(table, rows), [1, -1, headWidth / 2]);
    });
    const width = heads * headWidth;
    const rotated = graph.op("RotaryEmbedding", [graph.reshape(x, [1, -1, width]), ...angles], { num_heads: heads });
    return graph.reshape(rotated, [-1, width]);
  }

  /** `query` has the layer's rows, and `key` and `value` have all rows. */
  attend(query: Value, key: Value, value: Value, layer: AttentionLayer): Value {
    const graph = this.#graph;
    const { rows, heads, keyHeads, headWidth } = layer;
    const queryRows = graph.input(`${rows}.query_rows`, ElementType.int32, ["sequences", `${rows}.queries`]);
    const keyRows = graph.input("key_rows", ElementType.int32, ["sequences", "keys"]);
    const attended = graph.op(
      "Attention",
      [
        graph.op("Gather", [query, queryRows]),
        ...[key, value].map((fresh) => graph.op("Gather", [this.#afterPast(fresh, keyHeads * headWidth), keyRows])),
        this.#mask(layer),
      ],
      { q_num_heads: heads, kv_num_heads: keyHeads },
    );
    const slots = graph.input(`${rows}.slots`, ElementType.int32, [rows]);
    return graph.op("Gather", [graph.reshape(attended, [-1, heads * headWidth]), slots]);
  }

  #afterPast(fresh: Value, width: number): Value {
    if (!this.#isCausal) return fresh;
    const index = this.cacheWidths.push(width) - 1;
    this.#graph.output(`new.${index}`, fresh, ["all", width]);
    const past = this.#graph.input(`past.${index}`, ElementType.float32, ["past", width]);
    return this.#graph.op("Concat", [past, fresh], { axis: 0 });
  }

  /** [sequences, 1, queries, keys]: 0 where a query sees a key, and minus infinity elsewhere. */
  #mask({ rows, window }: AttentionLayer): Value {
    const name = `${rows}/${window}`;
    const known = this.#masks.get(name);
    if (known) return known;

    const graph = this.#graph;
    const keyPositions = graph.input("key_positions", ElementType.int32, ["keys"]);
    const lastSeen = graph.input(`${rows}.last_seen`, ElementType.int32, ["sequences", 1, `${rows}.queries`, 1]);
    let isSeen = graph.op("LessOrEqual", [keyPositions, lastSeen]);
    if (window !== undefined) {
      const lastForgotten = graph.op("Sub", [lastSeen, graph.scalar("int32", window)]);
      isSeen = graph.op("And", [isSeen, graph.op("Greater", [keyPositions, lastForgotten])]);
    }
    const mask = graph.op("Where", [isSeen, graph.scalar("float32", 0), graph.scalar("float32", -Infinity)]);
    this.#masks.set(name, mask);
    return mask;
  }
}
