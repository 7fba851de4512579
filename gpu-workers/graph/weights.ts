import { dirname, relative, sep } from "node:path";
import type { Precision } from "../../shared/schemas/scorer.ts";
import { undescribed, unsupported } from "../checkpoint/refusal.ts";
import { elementCount, type StoredTensor } from "../checkpoint/stored-tensor.ts";
import type { Graph, Value } from "./graph.ts";
import { ElementType } from "./onnx.ts";

const FLOAT_TYPES = new Map([
  ["F32", { type: ElementType.float32, bytes: 4 }],
  ["F16", { type: ElementType.float16, bytes: 2 }],
  ["BF16", { type: ElementType.bfloat16, bytes: 2 }],
]);

/** The most that a weight takes. One in int8 is held in float32 too until the load is over. */
const BYTES_PER_WEIGHT = { fp32: 4, fp16: 2, int8: 6 };

type FloatTensor = StoredTensor & { type: ElementType };

/** Brings a checkpoint's tensors into a graph as byte ranges of their files, checking each and noting which are used. */
export class Weights {
  /** The folder that the graph's file locations start from. The runtime refuses absolute ones and symlinks. */
  readonly folder: string;
  readonly #graph: Graph;
  readonly #tensors: Map<string, StoredTensor>;
  readonly #unused: Set<string>;
  /** What each form of a tensor takes in memory. A tensor that two layers use counts once. */
  readonly #residentBytes = new Map<string, number>();

  constructor(graph: Graph, tensors: Map<string, StoredTensor>) {
    this.#graph = graph;
    this.#tensors = tensors;
    this.#unused = new Set(tensors.keys());
    this.folder = commonFolder([...new Set([...tensors.values()].map((tensor) => tensor.path))]);
  }

  get residentBytes(): number {
    return [...this.#residentBytes.values()].reduce((sum, bytes) => sum + bytes, 0);
  }

  shapeOf(name: string): number[] | undefined {
    return this.#tensors.get(name)?.shape;
  }

  /** A whole tensor: in float16 for fp16, and otherwise in float32. The runtime converts it once, while loading. */
  tensor(name: string, shape: number[], precision: Precision = "fp32"): Value {
    const tensor = this.#checked(name, shape);
    const type = precision === "fp16" ? "float16" : "float32";
    this.#residentBytes.set(`${name}/${type}`, elementCount(shape) * BYTES_PER_WEIGHT[precision]);
    return this.#graph.once(`${name}/${type}`, () => this.#converted(this.#stored(name, tensor), tensor, type));
  }

  /** Rows of a table. They are converted after the lookup, so that the table stays mapped from its file. */
  rows(name: string, shape: number[], indices: Value): Value {
    const tensor = this.#checked(name, shape);
    this.#residentBytes.set(`${name}/mapped`, tensor.bytes);
    return this.#converted(this.#graph.op("Gather", [this.#stored(name, tensor), indices]), tensor);
  }

  /** A table in float32, as tensors of at most `blockRows` rows. */
  blocks(name: string, [rows, width]: [number, number], blockRows: number): Value[] {
    const tensor = this.#checked(name, [rows, width]);
    if (tensor.isTransposed) throw unsupported(`the tensor ${name} is stored transposed. Save it as safetensors`);
    this.#residentBytes.set(`${name}/blocks`, rows * width * 4);
    const rowBytes = tensor.bytes / rows;
    return Array.from({ length: Math.ceil(rows / blockRows) }, (_, index) => {
      const first = index * blockRows;
      const count = Math.min(blockRows, rows - first);
      const range = { shape: [count, width], offset: tensor.offset + first * rowBytes, bytes: count * rowBytes };
      return this.#converted(this.#stored(`${name}/${first}`, { ...tensor, ...range }), tensor);
    });
  }

  /** A tensor that the graph leaves out may be a part of the model that its family lacks. */
  refuseUnused(isHarmless: (name: string) => boolean): void {
    const unused = [...this.#unused].filter((name) => !isHarmless(name));
    if (unused.length > 0) throw undescribed(`its architecture has no place for the tensors ${listed(unused)}`);
  }

  #checked(name: string, shape: number[]): FloatTensor {
    const tensor = this.#tensors.get(name);
    if (!tensor) {
      const others = this.#unused.size > 0 ? `; not yet placed: ${listed([...this.#unused])}` : "";
      throw undescribed(`the tensor ${name} is missing${others}`);
    }
    const float = FLOAT_TYPES.get(tensor.dtype);
    if (!float) throw unsupported(`the tensor ${name} is ${tensor.dtype}, and only F32, F16 and BF16 are read`);
    if (`${tensor.shape}` !== `${shape}`) {
      throw unsupported(`the tensor ${name} has the shape [${tensor.shape}], but config.json implies [${shape}]`);
    }
    if (tensor.bytes !== elementCount(shape) * float.bytes) throw unsupported(`the tensor ${name} is damaged`);

    this.#unused.delete(name);
    return { ...tensor, type: float.type };
  }

  #stored(name: string, { path, offset, bytes, type, shape, isTransposed }: FloatTensor): Value {
    const data = { location: relative(this.folder, path), offset, length: bytes };
    const value = this.#graph.initializer({ name, type, shape: isTransposed ? shape.toReversed() : shape, data });
    return isTransposed ? this.#graph.once(`${name}/upright`, () => this.#graph.op("Transpose", [value])) : value;
  }

  #converted(value: Value, { type }: FloatTensor, to: "float16" | "float32" = "float32"): Value {
    return type === ElementType[to] ? value : this.#graph.cast(value, to);
  }
}

function listed(names: string[]): string {
  return names.slice(0, 4).join(", ") + (names.length > 4 ? ` and ${names.length - 4} more` : "");
}

function commonFolder(paths: string[]): string {
  let folder = dirname(paths[0] ?? sep);
  while (paths.some((path) => relative(folder, path).startsWith(`..${sep}`))) folder = dirname(folder);
  return folder;
}
