import type { Graph, Value } from "./graph.ts";
import { ElementType } from "./onnx.ts";

const LARGEST_INPUT = 127;
/** An x64 CPU without VNNI adds products in pairs, in 16 bits, and saturates silently. 2 * 255 * 64 just fits. */
const LARGEST_WEIGHT = 64;
/** The fast kernels take unsigned inputs, so zero is in the middle. */
const INPUT_ZERO = 128;
/** Keeps a row of zeros from being divided by zero. */
const LEAST_SCALE = 1e-30;

/**
 * `x` times the transpose of `weight`, in 8-bit integers. Each output has a scale, and so has each token: one scale for
 * a whole run would make a score depend on its neighbours. The runtime rounds the weight once, while loading.
 */
export function int8Product(graph: Graph, x: Value, weight: Value): Value {
  const weightScales = graph.reshape(rowScales(graph, weight, LARGEST_WEIGHT), [-1]);
  const rounded = graph.op("QuantizeLinear", [weight, weightScales], { axis: 0, output_dtype: ElementType.int8 });
  const inputZero = graph.scalar("uint8", INPUT_ZERO);
  const scales = graph.once(`${x}/scales`, () => rowScales(graph, x, LARGEST_INPUT));
  const input = graph.once(`${x}/uint8`, () =>
    graph.op("QuantizeLinear", [graph.op("Div", [x, scales]), graph.scalar("float32", 1), inputZero]),
  );
  const factors = [input, graph.op("Transpose", [rounded])];
  const zeros = [inputZero, graph.scalar("int8", 0)];
  // The operator would take a lone token's scale as a scalar, and round in another order.
  const product = graph.op("MatMulIntegerToFloat", [...factors, graph.scalar("float32", 1), weightScales, ...zeros]);
  return graph.op("Mul", [product, scales]);
}

/** [rows, 1]: what one step of each row's integers stands for. */
function rowScales(graph: Graph, x: Value, steps: number): Value {
  const reduced = (op: string): Value => graph.op(op, [x, graph.int64s([1])]);
  const largest = graph.op("Max", [reduced("ReduceMax"), graph.op("Neg", [reduced("ReduceMin")])]);
  // A maximum can skip a NaN, and rounding would then make a number of it. A sum keeps it.
  const zeroOrNaN = graph.op("Mul", [reduced("ReduceSum"), graph.scalar("float32", 0)]);
  const scales = graph.op("Div", [graph.op("Add", [largest, zeroOrNaN]), graph.scalar("float32", steps)]);
  return graph.op("Add", [scales, graph.scalar("float32", LEAST_SCALE)]);
}
