import { z } from "zod";
import type { Graph, Value } from "./graph.ts";
import type { Weights } from "./weights.ts";

const ACTIVATION_NAMES = ["silu", "swish", "relu", "gelu", "gelu_new", "gelu_pytorch_tanh"] as const;
export const activationSchema = z.enum(ACTIVATION_NAMES);
export type Activation = z.infer<typeof activationSchema>;

/** The layers that families are made of. Activations are [rows, width], with a row for each token. */
export class Layers {
  readonly graph: Graph;
  readonly weights: Weights;

  constructor(graph: Graph, weights: Weights) {
    this.graph = graph;
    this.weights = weights;
  }

  linear(name: string, x: Value, from: number, to: number, hasBias: boolean): Value {
    return this.graph.within(name, () => {
      const inputs = [x, this.weights.tensor(`${name}.weight`, [to, from])];
      if (hasBias) inputs.push(this.weights.tensor(`${name}.bias`, [to]));
      // Gemm reads the weight as it is stored. Transpose and MatMul would hold it twice while loading.
      return this.graph.op("Gemm", inputs, { transB: 1 });
    });
  }

  rmsNorm(name: string, x: Value, width: number, epsilon: number): Value {
    const scale = this.weights.tensor(`${name}.weight`, [width]);
    return this.graph.op("RMSNormalization", [x, scale], { epsilon: { float: epsilon } });
  }

  layerNorm(name: string, x: Value, width: number, epsilon: number): Value {
    const scale = this.weights.tensor(`${name}.weight`, [width]);
    const bias = this.weights.tensor(`${name}.bias`, [width]);
    return this.graph.op("LayerNormalization", [x, scale, bias], { epsilon: { float: epsilon } });
  }

  activate(activation: Activation, x: Value): Value {
    switch (activation) {
      case "silu":
      case "swish":
        return this.graph.op("Mul", [x, this.graph.op("Sigmoid", [x])]);
      case "relu":
        return this.graph.op("Relu", [x]);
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
