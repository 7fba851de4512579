import { dirname, relative, sep } from "node:path";
import { unsupported } from "../checkpoint/refusal.ts";
import type { StoredTensor } from "../checkpoint/safetensors.ts";
import type { Graph, Value } from "./graph.ts";
import { ElementType } from "./onnx.ts";

const FLOAT_TYPES = new Map([
  ["F32", { type: ElementType.float32, bytes: 4 }],
  ["F16", { type: ElementType.float16, bytes: 2 }],
  ["BF16", { type: ElementType.bfloat16, bytes: 2 }],
]);

/** Brings a checkpoint's tensors into a graph as byte ranges of their files, checking each and noting which are used. */
export class Weights {
  /** The folder that the graph's file locations start from. The runtime refuses absolute ones and symlinks. */
  readonly folder: string;
  readonly #graph: Graph;
  readonly #tensors: Map<string, StoredTensor>;
  readonly #unused: Set<string>;
  #residentBytes = 0;

  constructor(graph: Graph, tensors: Map<string, StoredTensor>) {
    this.#graph = graph;
    this.#tensors = tensors;
    this.#unused = new Set(tensors.keys());
    this.folder = commonFolder([...new Set([...tensors.values()].map((tensor) => tensor.path))]);
  }

  get residentBytes(): number {
    return this.#residentBytes;
  }

  /** A whole tensor in float32. The runtime converts it once, while loading. */
  tensor(name: string, shape: number[]): Value {
    const stored = this.#stored(name, shape);
    this.#residentBytes += elementCount(shape) * 4;
    return this.#toFloat32(stored.value, stored.type);
  }

  /** Rows of a table. They are converted after the lookup, so that the table stays mapped from its file. */
  rows(name: string, shape: number[], indices: Value): Value {
    const stored = this.#stored(name, shape);
    this.#residentBytes += stored.bytes;
    return this.#toFloat32(this.#graph.op("Gather", [stored.value, indices]), stored.type);
  }

  /** A tensor that the graph leaves out may be a part of the model that its family lacks. */
  refuseUnused(harmless: RegExp): void {
    const unused = [...this.#unused].filter((name) => !harmless.test(name));
    if (unused.length > 0) throw unsupported(`its architecture has no place for the tensors ${listed(unused)}`);
  }

  #stored(name: string, shape: number[]): { value: Value; type: ElementType; bytes: number } {
    const tensor = this.#tensors.get(name);
    if (!tensor) {
      const others = this.#unused.size > 0 ? `; not yet placed: ${listed([...this.#unused])}` : "";
      throw unsupported(`the tensor ${name} is missing${others}`);
    }
    const float = FLOAT_TYPES.get(tensor.dtype);
    if (!float) throw unsupported(`the tensor ${name} is ${tensor.dtype}, and only F32, F16 and BF16 are read`);
    if (`${tensor.shape}` !== `${shape}`) {
      throw unsupported(`the tensor ${name} has the shape [${tensor.shape}], but config.json implies [${shape}]`);
    }
    if (tensor.bytes !== elementCount(shape) * float.bytes) throw unsupported(`the tensor ${name} is damaged`);

    this.#unused.delete(name);
    const data = { location: relative(this.folder, tensor.path), offset: tensor.offset, length: tensor.bytes };
    const value = this.#graph.initializer({ name, type: float.type, shape, data });
    return { value, type: float.type, bytes: tensor.bytes };
  }

  #toFloat32(value: Value, type: ElementType): Value {
    return type === ElementType.float32 ? value : this.#graph.op("Cast", [value], { to: ElementType.float32 });
  }
}

function elementCount(shape: number[]): number {
  return shape.reduce((product, size) => product * size, 1);
}

function listed(names: string[]): string {
  return names.slice(0, 4).join(", ") + (names.length > 4 ? ` and ${names.length - 4} more` : "");
}

function commonFolder(paths: string[]): string {
  let folder = dirname(paths[0] ?? sep);
  while (paths.some((path) => relative(folder, path).startsWith(`..${sep}`))) folder = dirname(folder);
  return folder;
}
