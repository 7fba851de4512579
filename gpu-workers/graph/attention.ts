import type { Graph, Value } from "./graph.ts";
import { ElementType } from "./onnx.ts";

/** Which tokens a layer computes: all of the run's, or (in the last layer) only those whose output is read. */
export type Rows = "all" | "read";

export interface AttentionLayer {
  rows: Rows;
  heads: number;
  keyHeads: number;
  headWidth: number;
  /** How many tokens, itself included, a token of a causal layer can see. */
  window?: number | undefined;
}

/**
 * How the tokens of a run meet. A run packs stretches of several sequences as [tokens, width], and attention loops
 * over tiles of one sequence's queries, so nothing is padded. In a tile each key sits at its own position, whether
 * it is cached or new, which gives the same bits however sequences are cut or packed.
 * `inference/run-inputs.ts` and `inference/tiles.ts` fill the inputs that are declared here.
 */
export class PackedAttention {
  /** The widths of the cached tensors, `past.N` in and `new.N` out: a key and a value for each causal layer. */
  readonly cacheWidths: number[] = [];
  /** The windows of the layers that need a mask. That of a causal layer with no window is Infinity. */
  readonly windows = new Set<number>();
  readonly #graph: Graph;
  readonly #isCausal: boolean;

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
    const { rows, heads, keyHeads, headWidth, window = Infinity } = layer;
    const indices = (name: string): Value => graph.input(name, ElementType.int32, [`${name}.length`]);
    const keysAndValues = [key, value].map((fresh) => this.#afterPast(fresh, keyHeads * headWidth));
    const attended = graph.joinedLoop(graph.input(`${rows}.tile_count`, ElementType.int64, []), (tile) => {
      const entry = (name: string, width = 1): Value =>
        graph.op("Gather", [graph.input(`${rows}.${name}`, ElementType.int64, [`${rows}.tiles`, width]), tile]);
      const partOf = (whole: Value, name: string): Value =>
        graph.op("Slice", [whole, entry(`${name}_starts`), entry(`${name}_ends`)]);
      const queryRows = graph.reshape(partOf(indices(`${rows}.query_rows`), "query"), [1, -1]);
      const keyRows = graph.reshape(partOf(indices("key_rows"), "key"), [1, -1]);
      const inputs = [
        graph.op("Gather", [query, queryRows]),
        ...keysAndValues.map((all) => graph.op("Gather", [all, keyRows])),
      ];
      if (this.#isCausal) {
        this.windows.add(window);
        const masks = graph.input(`${rows}.mask.${window}`, ElementType.float32, [`${rows}.cells`]);
        inputs.push(graph.op("Reshape", [partOf(masks, "mask"), entry("mask_shapes", 2)]));
      }
      const mixed = graph.op("Attention", inputs, { q_num_heads: heads, kv_num_heads: keyHeads });
      return graph.reshape(mixed, [-1, heads * headWidth]);
    });
    return graph.op("Gather", [attended, graph.input(`${rows}.slots`, ElementType.int32, [rows])]);
  }

  #afterPast(fresh: Value, width: number): Value {
    if (!this.#isCausal) return fresh;
    const index = this.cacheWidths.push(width) - 1;
    this.#graph.output(`new.${index}`, fresh, ["all", width]);
    const past = this.#graph.input(`past.${index}`, ElementType.float32, ["past", width]);
    return this.#graph.op("Concat", [past, fresh], { axis: 0 });
  }
}
