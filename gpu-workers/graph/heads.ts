import { unsupported } from "../checkpoint/refusal.ts";
import type { Network } from "../families/family.ts";
import type { Value } from "./graph.ts";
import { activationSchema, type Layers } from "./layers.ts";
import { ElementType } from "./onnx.ts";

/** The logits of this many tokens of the vocabulary exist at a time, for the rows of one run. */
const VOCABULARY_BLOCK = 4096;

/** A head of linear layers and activations, by name. The layers' sizes and biases are those of their tensors. */
export function describedHead(
  layers: Layers,
  states: Value,
  stateWidth: number,
  parts: string[],
): { logits: Value; outputs: number } {
  let [x, width] = [states, stateWidth];
  for (const part of parts) {
    const activation = activationSchema.safeParse(part).data;
    const to = activation ? width : (layers.weights.shapeOf(`${part}.weight`)?.[0] ?? 1);
    if (to === 0) throw unsupported(`the tensor ${part}.weight is empty`);
    const hasBias = layers.weights.shapeOf(`${part}.bias`) !== undefined;
    x = activation ? layers.activate(activation, x) : layers.linear(part, x, width, to, hasBias);
    width = to;
  }
  return { logits: x, outputs: width };
}

/** A language model's logits for the tokens that each read asks about. No other row of its head is touched. */
export function askedLogits(layers: Layers, states: Value, network: Network): Value {
  const { graph } = layers;
  const asked = graph.input("read.asked", ElementType.int32, ["read", "asked"]);
  const rows = layers.weights.rows(tableOf(layers, network), tableShape(network), asked);
  // In float64, since a float32 product with no constant side rounds by the shape of the run.
  const factors = [rows, graph.reshape(states, [0, -1, 1])].map((factor) => graph.cast(factor, "float64"));
  return capped(layers, graph.cast(graph.reshape(graph.op("MatMul", factors), [0, -1]), "float32"), network);
}

/** The log-probabilities of the tokens that each read asks about. */
export function askedLogProbabilities(layers: Layers, states: Value, network: Network): Value {
  const { graph } = layers;
  const axes = graph.int64s([1]);
  const largest = (x: Value): Value => graph.cast(graph.op("ReduceMax", [x, axes]), "float64");
  const blocks = layers.weights.blocks(tableOf(layers, network), tableShape(network), VOCABULARY_BLOCK);
  const logSums = blocks.map((block) => {
    const logits = capped(layers, graph.op("Gemm", [states, block], { transB: 1 }), network);
    // A float32 sum loses the many small terms, and so every token would seem a little too likely.
    const shares = graph.op("Softmax", [logits]);
    const total = graph.op("ReduceSum", [graph.cast(shares, "float64"), axes]);
    return graph.op("Add", [largest(logits), graph.op("Log", [graph.op("Div", [total, largest(shares)])])]);
  });
  const logSum = graph.op("ReduceLogSumExp", [graph.op("Concat", logSums, { axis: 1 }), axes]);
  const asked = graph.cast(askedLogits(layers, states, network), "float64");
  return graph.cast(graph.op("Sub", [asked, logSum]), "float32");
}

function capped({ graph }: Layers, logits: Value, { languageModel }: Network): Value {
  if (languageModel?.logitCap === undefined) return logits;
  const cap = graph.scalar("float32", languageModel.logitCap);
  return graph.op("Mul", [graph.op("Tanh", [graph.op("Div", [logits, cap])]), cap]);
}

function tableOf({ weights }: Layers, { languageModel }: Network): string {
  return (!weights.shapeOf("lm_head.weight") && languageModel?.tiedTable) || "lm_head.weight";
}

function tableShape({ vocabularySize, width }: Network): [number, number] {
  return [vocabularySize, width];
}
