import { open } from "node:fs/promises";
import { z } from "zod";
import { readSettings, unsupported } from "./refusal.ts";

/** Where a tensor's bytes lie. */
export interface StoredTensor {
  path: string;
  dtype: string;
  shape: number[];
  offset: number;
  bytes: number;
}

const MAX_HEADER_BYTES = 100_000_000; // The format's own limit.
const LENGTH_BYTES = 8;

const count = z.int().nonnegative();
const headerSchema = z.record(
  z.string(),
  z.object({ dtype: z.string(), shape: z.array(count), data_offsets: z.tuple([count, count]) }),
);

/** Lists the tensors of the safetensors file at `path`, reading only its header. Messages call it `name`. */
export async function readSafetensorsHeader(path: string, name: string): Promise<Map<string, StoredTensor>> {
  const damaged = unsupported(`${name} is cut short or is not a safetensors file (a Git LFS pointer, perhaps)`);
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const { buffer: length } = await file.read(Buffer.alloc(LENGTH_BYTES), 0, LENGTH_BYTES, 0);
    const headerBytes = Number(length.readBigUInt64LE());
    const dataStart = LENGTH_BYTES + headerBytes;
    if (headerBytes > MAX_HEADER_BYTES || dataStart > size) throw damaged;

    const { buffer: header } = await file.read(Buffer.alloc(headerBytes), 0, headerBytes, LENGTH_BYTES);
    const { __metadata__, ...entries } = JSON.parse(header.toString()) ?? {};
    const tensors = new Map<string, StoredTensor>();
    for (const [tensor, { dtype, shape, data_offsets }] of Object.entries(readSettings(headerSchema, entries, name))) {
      const [start, end] = data_offsets;
      if (end < start || dataStart + end > size) throw damaged;
      tensors.set(tensor, { path, dtype, shape, offset: dataStart + start, bytes: end - start });
    }
    return tensors;
  } catch (error) {
    throw error instanceof SyntaxError ? damaged : error;
  } finally {
    await file.close();
  }
}
