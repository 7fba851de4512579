import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { scratchFolder } from "./scratch.ts";

export interface Tensor {
  dtype: string;
  shape: number[];
  bytes: Buffer;
}

export const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8"));

export const checkpoint = (name: string) => resolve("test/fixtures/checkpoints", name);

export const model = (name: string, options = {}) => ({ type: "model", model: checkpoint(name), ...options });

export function copyOf(name: string) {
  const folder = scratchFolder();
  cpSync(checkpoint(name), folder, { recursive: true });
  return folder;
}

export function editJson(path: string, changes: object) {
  writeFileSync(path, JSON.stringify({ ...readJson(path), ...changes }));
}

export function withConfig(name: string, changes: object) {
  const folder = copyOf(name);
  editJson(join(folder, "config.json"), changes);
  return folder;
}

export function withTensors(name: string, edit: (tensors: Record<string, Tensor>) => void) {
  const folder = copyOf(name);
  const tensors = readTensors(join(folder, "model.safetensors"));
  edit(tensors);
  writeTensors(join(folder, "model.safetensors"), tensors);
  return folder;
}

export function floats(shape: number[], values: ArrayLike<number>): Tensor {
  return { dtype: "F32", shape, bytes: Buffer.from(Float32Array.from(values).buffer) };
}

export function readTensors(path: string): Record<string, Tensor> {
  const file = readFileSync(path);
  const start = 8 + Number(file.readBigUInt64LE());
  const { __metadata__, ...header } = JSON.parse(file.subarray(8, start).toString());
  return Object.fromEntries(
    Object.entries<Tensor & { data_offsets: number[] }>(header).map(([name, { dtype, shape, data_offsets }]) => [
      name,
      { dtype, shape, bytes: file.subarray(start + data_offsets[0], start + data_offsets[1]) },
    ]),
  );
}

export function writeTensors(path: string, tensors: Record<string, Tensor>) {
  let offset = 0;
  const entries = Object.entries(tensors).map(([name, { dtype, shape, bytes }]) => {
    offset += bytes.length;
    return [name, { dtype, shape, data_offsets: [offset - bytes.length, offset] }];
  });
  const json = JSON.stringify(Object.fromEntries(entries));
  const header = Buffer.from(json.padEnd(8 * Math.ceil(json.length / 8)));
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(header.length));
  writeFileSync(path, Buffer.concat([length, header, ...Object.values(tensors).map(({ bytes }) => bytes)]));
}

/** A checkpoint in a publisher's own layout, or a language model. */
export const published = (name: string) => resolve("test/fixtures/formats", name);

/** A copy of a folder under another name, which some formats are recognised by. */
export function renamed(folder: string, name: string) {
  const copy = join(scratchFolder(), name);
  cpSync(folder, copy, { recursive: true });
  return copy;
}
