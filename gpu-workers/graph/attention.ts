import type { Rotary } from "../families/rotary.ts";
import type { Graph, Value } from "./graph.ts";
import { ElementType } from "./onnx.ts";
import { splitAttention } from "./split-attention.ts";
import type { Target } from "./target.ts";

/** Which tokens a layer computes: all of the run's, or (in the last layer) only those whose output is read. */
export type Rows = "all" | "read";

export interface AttentionLayer {
  rows: Rows;
  heads: number;
  keyHeads: number;
  headWidth: number;
  /** How many tokens, itself included, a token can see on each side that it looks to. */
  window?: number | undefined;
  /** Multiplies the scores. By default it is one over the root of the head's width. */
  scale?: number | undefined;
  /** Squashes the scores to within this much of zero. */
  cap?: number | undefined;
  /** Terms to add to the scores, from the queries and keys by sequence and each query's position less each key's. */
  bias?: ((query: Value, key: Value, distances: Value) => Value[]) | undefined;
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
  /** Each has the inputs `cos.N` and `sin.N`. */
  readonly rotaries: Rotary[] = [];
  /** How many tokens the input `neighbours` has for each token. */
  neighbourCount = 0;
  /** Whether attention takes the form of `split-attention.ts`, which has no cache. */
  readonly isSplit: boolean;
  readonly #graph: Graph;
  readonly #isCausal: boolean;
  readonly #target: Target;

  constructor(graph: Graph, isCausal: boolean, target: Target) {
    this.isSplit = isCausal && target.device !== "cpu";
    this.#target = target;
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
  rotate(x: Value, rows: Rows, heads: number, rotary: Rotary): Value {
    const graph = this.#graph;
    const headWidth = 2 * rotary.frequencies.length;
    if (!this.rotaries.includes(rotary)) this.rotaries.push(rotary);
    const angles = ["cos", "sin"].map((name) => {
      const table = graph.input(`${name}.${this.rotaries.indexOf(rotary)}`, ElementType.float32, [
        "all",
        headWidth / 2,
      ]);
      return graph.reshape(this.select(table, rows), [1, -1, headWidth / 2]);
    });
    const width = heads * headWidth;
    const rotated = graph.op("RotaryEmbedding", [graph.reshape(x, [1, -1, width]), ...angles], { num_heads: heads });
    return graph.reshape(rotated, [-1, width]);
  }

  /** `query` has the layer's rows, and `key` and `value` have all rows. */
  attend(query: Value, key: Value, value: Value, layer: AttentionLayer): Value {
    const graph = this.#graph;
    if (this.isSplit) {
      if (this.#target.precision !== "fp16") return splitAttention(graph, [query, key, value], layer);
      const halved = (x: Value): Value => graph.cast(x, "float16");
      return graph.cast(splitAttention(graph, [halved(query), halved(key), halved(value)], layer), "float32");
    }
    const { rows, heads, keyHeads, headWidth, scale, cap } = layer;
    const queries = graph.op("Gather", [query, this.#queryRows(rows)]);
    const keys = this.#bySequence(this.#afterPast(key, keyHeads * headWidth));
    const values = this.#bySequence(this.#afterPast(value, keyHeads * headWidth));
    const terms = layer.bias?.(queries, keys, this.#distances(rows)) ?? [];
    const mask = terms.reduce((sum, term) => graph.op("Add", [sum, term]), this.#mask(layer));
    const attended = graph.op("Attention", [queries, keys, values, mask], {
      q_num_heads: heads,
      kv_num_heads: keyHeads,
      ...(scale && { scale: { float: scale } }),
      ...(cap && { softcap: { float: cap } }),
    });
    const slots = graph.input(`${rows}.slots`, ElementType.int32, [rows]);
    return graph.op("Gather", [graph.reshape(attended, [-1, heads * headWidth]), slots]);
  }

  /** [sequences, width]: the mean of each sequence's rows. In float64, so that its padding leaves no trace. */
  mean(x: Value, width: number): Value {
    const graph = this.#graph;
    const shares = graph.input("key_shares", ElementType.float32, ["sequences", 1, "keys"]);
    const factors = [shares, this.#bySequence(x)].map((factor) => graph.cast(factor, "float64"));
    return graph.cast(graph.reshape(graph.op("MatMul", factors), [-1, width]), "float32");
  }

  /** [rows, count, width]: the tokens centred on each row, with zeros beyond the ends of its sequence. */
  neighbours(x: Value, rows: Rows, count: number, width: number): Value {
    const graph = this.#graph;
    this.neighbourCount = count;
    const zeros = graph.op("ConstantOfShape", [graph.int64s([1, width])]);
    const indices = this.select(graph.input("neighbours", ElementType.int32, ["all", count]), rows);
    return graph.op("Gather", [graph.op("Concat", [x, zeros], { axis: 0 }), indices]);
  }

  #queryRows(rows: Rows): Value {
    return this.#graph.input(`${rows}.query_rows`, ElementType.int32, ["sequences", `${rows}.queries`]);
  }

  #bySequence(x: Value): Value {
    return this.#graph.op("Gather", [x, this.#graph.input("key_rows", ElementType.int32, ["sequences", "keys"])]);
  }

  #keyPositions(): Value {
    return this.#graph.input("key_positions", ElementType.int32, ["keys"]);
  }

  /** [sequences, 1, queries, keys]: a query's position less a key's. */
  #distances(rows: Rows): Value {
    const graph = this.#graph;
    return graph.once(`${rows}/distances`, () => {
      const positions = graph.op("Gather", [this.select(this.perToken("positions"), rows), this.#queryRows(rows)]);
      return graph.op("Sub", [graph.reshape(positions, [0, 1, -1, 1]), this.#keyPositions()]);
    });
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
    const graph = this.#graph;
    return graph.once(`${rows}/mask/${window}`, () => {
      const lastSeen = graph.input(`${rows}.last_seen`, ElementType.int32, ["sequences", 1, `${rows}.queries`, 1]);
      let isSeen = graph.op("LessOrEqual", [this.#keyPositions(), lastSeen]);
      if (window !== undefined) {
        const isNear = graph.op("Less", [graph.op("Abs", [this.#distances(rows)]), graph.scalar("int32", window)]);
        isSeen = graph.op("And", [isSeen, isNear]);
      }
      // CUDA's kernel can make a NaN of an infinite term. This is the floor that it gives its own masks.
      const unseen = this.#target.device === "cpu" ? -Infinity : -1e30;
      return graph.op("Where", [isSeen, graph.scalar("float32", 0), graph.scalar("float32", unseen)]);
    });
  }
}
