import { type Attribute, ElementType, encodeModel, type OnnxGraph, type OnnxTensor, type OnnxValue } from "./onnx.ts";

/** The name of a tensor in the graph. */
export type Value = string;

const ARRAYS = { uint8: Uint8Array, int8: Int8Array, int32: Int32Array, float32: Float32Array };

/** Collects the nodes of an ONNX graph. Each is named for its scope and operator, which makes profiles readable. */
export class Graph {
  readonly #graph: OnnxGraph = { nodes: [], initializers: [], inputs: [], outputs: [] };
  readonly #declared = new Set<string>();
  readonly #outputNames = new Map<Value, string>();
  readonly #shared = new Map<string, Value>();
  #scope = "model";

  /** Builds a value on first use, for all the layers that need it. */
  once(name: string, build: () => Value): Value {
    const value = this.#shared.get(name) ?? build();
    this.#shared.set(name, value);
    return value;
  }

  within<Built>(scope: string, build: () => Built): Built {
    const outer = this.#scope;
    this.#scope = scope;
    const built = build();
    this.#scope = outer;
    return built;
  }

  op(op: string, inputs: Value[], attributes: Record<string, Attribute> = {}): Value {
    const output = `${this.#scope}/${op}_${this.#graph.nodes.length}`;
    this.#graph.nodes.push({ op, inputs, output, attributes });
    return output;
  }

  /** Declares an input on first use, so that a graph asks only for what it reads. */
  input(name: string, type: ElementType, shape: OnnxValue["shape"]): Value {
    if (this.#isNew(name)) this.#graph.inputs.push({ name, type, shape });
    return name;
  }

  output(name: string, value: Value, shape: OnnxValue["shape"]): void {
    this.#outputNames.set(value, name);
    this.#graph.outputs.push({ name, type: ElementType.float32, shape });
  }

  initializer(tensor: OnnxTensor): Value {
    if (this.#isNew(tensor.name)) this.#graph.initializers.push(tensor);
    return tensor.name;
  }

  int64s(values: number[]): Value {
    const data = new Uint8Array(BigInt64Array.from(values, BigInt).buffer);
    return this.initializer({ name: `int64[${values}]`, type: ElementType.int64, shape: [values.length], data });
  }

  scalar(type: keyof typeof ARRAYS, value: number): Value {
    const data = new Uint8Array(ARRAYS[type].of(value).buffer);
    return this.initializer({ name: `${type}(${value})`, type: ElementType[type], shape: [], data });
  }

  /** A size of 0 keeps that dimension, and -1 takes what is left. */
  reshape(value: Value, shape: number[]): Value {
    return this.op("Reshape", [value, this.int64s(shape)]);
  }

  cast(value: Value, type: keyof typeof ElementType): Value {
    return this.op("Cast", [value], { to: ElementType[type] });
  }

  encode(): Uint8Array {
    // Outputs are renamed in place, since the runtime would copy through an Identity node.
    const renamed = (value: Value): string => this.#outputNames.get(value) ?? value;
    const nodes = this.#graph.nodes.map((node) => ({
      ...node,
      inputs: node.inputs.map(renamed),
      output: renamed(node.output),
    }));
    return encodeModel({ ...this.#graph, nodes });
  }

  #isNew(name: string): boolean {
    const isNew = !this.#declared.has(name);
    this.#declared.add(name);
    return isNew;
  }
}
