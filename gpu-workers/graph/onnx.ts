import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { unsupported } from "../checkpoint/refusal.ts";

// Field numbers below are those of onnx.proto, of which a model needs only a few.
const IR_VERSION = 11;
const OPSET = 24;
const MAX_FLOAT32 = 3.4028234663852886e38;
/** The operators that ONNX Runtime adds to the standard. */
const RUNTIME_DOMAIN = "com.microsoft";
const RUNTIME_OPS = ["MatMulIntegerToFloat"];

export const ElementType = {
  float32: 1,
  uint8: 2,
  int8: 3,
  int32: 6,
  int64: 7,
  float16: 10,
  float64: 11,
  bfloat16: 16,
} as const;
export type ElementType = (typeof ElementType)[keyof typeof ElementType];

/** A plain number is an integer attribute. */
export type Attribute = number | number[] | string | { float: number };

export interface OnnxNode {
  op: string;
  inputs: string[];
  output: string;
  attributes: Record<string, Attribute>;
}

export interface OnnxTensor {
  name: string;
  type: ElementType;
  shape: number[];
  data: Uint8Array | { location: string; offset: number; length: number };
}

export interface OnnxValue {
  name: string;
  type: ElementType;
  /** A string names a dimension that changes from run to run. */
  shape: (number | string)[];
}

export interface OnnxGraph {
  nodes: OnnxNode[];
  initializers: OnnxTensor[];
  inputs: OnnxValue[];
  outputs: OnnxValue[];
}

class MessageWriter {
  readonly #writer = new BinaryWriter();

  integer(field: number, value: number): this {
    this.#writer.tag(field, WireType.Varint).int64(value);
    return this;
  }

  float(field: number, value: number): this {
    if (Math.abs(value) > MAX_FLOAT32)
      throw unsupported(`a setting in config.json gives ${value}, too large for float32`);
    this.#writer.tag(field, WireType.Bit32).float(value);
    return this;
  }

  text(field: number, value: string): this {
    this.#writer.tag(field, WireType.LengthDelimited).string(value);
    return this;
  }

  bytes(field: number, value: Uint8Array): this {
    this.#writer.tag(field, WireType.LengthDelimited).bytes(value);
    return this;
  }

  message(field: number, write: () => void): this {
    this.#writer.tag(field, WireType.LengthDelimited).fork();
    write();
    this.#writer.join();
    return this;
  }

  finish(): Uint8Array {
    return this.#writer.finish();
  }
}

function writeAttribute(out: MessageWriter, name: string, value: Attribute): void {
  out.text(1, name);
  if (typeof value === "number") out.integer(3, value).integer(20, 2);
  else if (typeof value === "string") out.text(4, value).integer(20, 3);
  else if ("float" in value) out.float(2, value.float).integer(20, 1);
  else {
    for (const item of value) out.integer(8, item);
    out.integer(20, 7);
  }
}

function writeNode(out: MessageWriter, node: OnnxNode): void {
  for (const input of node.inputs) out.text(1, input);
  out.text(2, node.output).text(3, node.output).text(4, node.op);
  if (RUNTIME_OPS.includes(node.op)) out.text(7, RUNTIME_DOMAIN);
  for (const [name, value] of Object.entries(node.attributes)) out.message(5, () => writeAttribute(out, name, value));
}

function writeTensor(out: MessageWriter, tensor: OnnxTensor): void {
  for (const size of tensor.shape) out.integer(1, size);
  out.integer(2, tensor.type).text(8, tensor.name);
  if (tensor.data instanceof Uint8Array) {
    out.bytes(9, tensor.data);
    return;
  }
  for (const [key, value] of Object.entries(tensor.data)) out.message(13, () => out.text(1, key).text(2, `${value}`));
  out.integer(14, 1);
}

function writeValue(out: MessageWriter, value: OnnxValue): void {
  const writeShape = (): void => {
    for (const size of value.shape) {
      out.message(1, () => (typeof size === "number" ? out.integer(1, size) : out.text(2, size)));
    }
  };
  out.text(1, value.name).message(2, () => out.message(1, () => out.integer(1, value.type).message(2, writeShape)));
}

export function encodeModel(graph: OnnxGraph): Uint8Array {
  const out = new MessageWriter();
  out.integer(1, IR_VERSION).message(8, () => out.text(1, "").integer(2, OPSET));
  out.message(8, () => out.text(1, RUNTIME_DOMAIN).integer(2, 1));
  out.message(7, () => {
    out.text(2, "rewardline");
    for (const node of graph.nodes) out.message(1, () => writeNode(out, node));
    for (const tensor of graph.initializers) out.message(5, () => writeTensor(out, tensor));
    for (const input of graph.inputs) out.message(11, () => writeValue(out, input));
    for (const output of graph.outputs) out.message(12, () => writeValue(out, output));
  });
  return out.finish();
}
