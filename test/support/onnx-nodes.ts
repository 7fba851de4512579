import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";

const TYPES = {
  1: "float",
  2: "uint8",
  3: "int8",
  6: "int32",
  7: "int64",
  10: "float16",
  11: "double",
  16: "bfloat16",
};
const FIXED_OUTPUTS = { Less: "bool", LessOrEqual: "bool", ConstantOfShape: "float" };

/** The values of a message's field, by its number in onnx.proto. */
function field(message: Uint8Array, wanted: number) {
  const values = [];
  for (const reader = new BinaryReader(message); reader.pos < reader.len; ) {
    const [number, type] = reader.tag();
    if (number !== wanted) reader.skip(type);
    else values.push(type === WireType.Varint ? Number(reader.int64()) : reader.bytes());
  }
  return values;
}
const texts = (message: Uint8Array, number: number) => field(message, number).map((bytes) => `${Buffer.from(bytes)}`);
const at = (message: Uint8Array, ...path: number[]) => path.reduce((inner, number) => field(inner, number)[0], message);

/** A model's opset, and each of its operators with the type of the data that it works on. */
export function nodesOf(model: Uint8Array) {
  const graph = at(model, 7);
  const types = new Map<string, string>([
    ...field(graph, 5).map((tensor) => [texts(tensor, 8)[0], TYPES[at(tensor, 2)]]),
    ...field(graph, 11).map((input) => [texts(input, 1)[0], TYPES[at(input, 2, 1, 1)]]),
  ]);
  const nodes = field(graph, 1).map((node) => {
    const [op] = texts(node, 4);
    const type = types.get(texts(node, 1)[op === "Where" ? 1 : 0]);
    types.set(texts(node, 2)[0], op === "Cast" ? TYPES[at(node, 5, 3)] : (FIXED_OUTPUTS[op] ?? type));
    return { op, type, inputs: texts(node, 1) };
  });
  return { opset: at(model, 8, 2), nodes };
}
