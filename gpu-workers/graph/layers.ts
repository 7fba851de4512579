import { z } from "zod";
import type { Precision } from "../../shared/schemas/scorer.ts";
import type { Graph, Value } from "./graph.ts";
import { int8Product } from "./int8.ts";
import type { Weights } from "./weights.ts";

const ACTIVATION_NAMES = ["silu", "swish", "relu", "tanh", "gelu", "gelu_new", "gelu_pytorch_tanh"] as const;
export const activationSchema = z.enum(ACTIVATION_NAMES);
export type Activation = z.infer<typeof activationSchema>;

/**
 * The layers that families are made of. Activations are [rows, width], with a row for each token. They are float32 at
 * any precision, which applies to the linear layers alone: a residual stream can outgrow float16.
 */
export class Layers {
  readonly graph: Graph;
  readonly weights: Weights;
  readonly #precision: Precision;

  constructor(graph: Graph, weights: Weights, precision: Precision) {
    this.graph = graph;
    this.weights = weights;
    this.#precision = precision;
  }

  linear(name: string, x: Value, from: number, to: number, hasBias: boolean): Value {
    const { graph, weights } = this;
    const precision = this.#precision;
    return graph.within(name, () => {
      const weight = weights.tensor(`${name}.weight`, [to, from], precision);
      const bias = hasBias ? [weights.tensor(`${name}.bias`, [to], precision === "fp16" ? "fp16" : "fp32")] : [];
      if (precision === "int8") return bias.reduce((sum, term) => this.add(sum, term), int8Product(graph, x, weight));
      // Gemm reads the weight as it is stored. Transpose and MatMul would hold it twice while loading.
      const product = (input: Value): Value => graph.op("Gemm", [input, weight, ...bias], { transB: 1 });
      if (precision === "fp32") return product(x);
      return graph.cast(product(graph.once(`${x}/float16`, () => graph.cast(x, "float16"))), "float32");
    });
  }

  rmsNorm(name: string, x: Value, width: number, epsilon: number, offset = 0): Value {
    const stored = this.weights.tensor(`${name}.weight`, [width]);
    const scale = offset === 0 ? stored : this.add(stored, this.graph.scalar("float32", offset));
    return this.graph.op("RMSNormalization", [x, scale], { epsilon: { float: epsilon } });
  }

  layerNorm(name: string, x: Value, width: number, epsilon: number, hasBias = true): Value {
    const inputs = [x, this.weights.tensor(`${name}.weight`, [width])];
    if (hasBias) inputs.push(this.weights.tensor(`${name}.bias`, [width]));
    return this.graph.op("LayerNormalization", inputs, { epsilon: { float: epsilon } });
  }

  /** One of the equal parts of a joint projection. */
  part(joint: Value, index: number, width: number): Value {
    const startEndAndAxis = [index * width, (index + 1) * width, 1].map((value) => this.graph.int64s([value]));
    return this.graph.op("Slice", [joint, ...startEndAndAxis]);
  }

  activate(activation: Activation, x: Value): Value {
    switch (activation) {
      case "silu":
      case "swish":
        return this.graph.op("Mul", [x, this.graph.op("Sigmoid", [x])]);
      case "relu":
        return this.graph.op("Relu", [x]);
      case "tanh":
        return this.graph.op("Tanh", [x]);
      case "gelu":
        return this.graph.op("Gelu", [x]);
      case "gelu_new":
      case "gelu_pytorch_tanh":
        return this.graph.op("Gelu", [x], { approximate: "tanh" });
    }
  }

  add(a: Value, b: Value): Value {
    return this.graph.op("Add", [a, b]);
  }
}
