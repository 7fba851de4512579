import { open } from "node:fs/promises";
import { z } from "zod";
import { RequestError } from "../../shared/errors.ts";
import { parseJson } from "../../shared/json.ts";
import { formatBytes } from "../../shared/limits.ts";
import { readSettings, unsupported } from "./refusal.ts";
import { MAX_LISTING_BYTES, type StoredTensor } from "./stored-tensor.ts";

const LENGTH_BYTES = 8;

const count = z.int().nonnegative();
const headerSchema = z.record(
  z.string(),
  z.object({ dtype: z.string(), shape: z.array(count).max(8), data_offsets: z.tuple([count, count]) }),
);

export async function listSafetensors(path: string, name: string): Promise<Map<string, StoredTensor>> {
  const damaged = unsupported(`${name} is cut short or is not a safetensors file (a Git LFS pointer, perhaps)`);
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const { buffer: length } = await file.read(Buffer.alloc(LENGTH_BYTES), 0, LENGTH_BYTES, 0);
    const headerBytes = Number(length.readBigUInt64LE());
    const dataStart = LENGTH_BYTES + headerBytes;
    if (dataStart > size) throw damaged;
    if (headerBytes > MAX_LISTING_BYTES) {
      throw unsupported(`the header of ${name} is over the limit of ${formatBytes(MAX_LISTING_BYTES)}`);
    }

    const { buffer: header } = await file.read(Buffer.alloc(headerBytes), 0, headerBytes, LENGTH_BYTES);
    const { __metadata__, ...entries } = (parseJson(header.toString()) ?? {}) as Record<string, unknown>;
    const tensors = Object.entries(readSettings(headerSchema, entries, name)).map(
      ([tensor, { dtype, shape, data_offsets }]): [string, StoredTensor] => {
        const [start, end] = data_offsets;
        if (end < start || dataStart + end > size) throw damaged;
        return [tensor, { path, dtype, shape, offset: dataStart + start, bytes: end - start }];
      },
    );
    const stored = tensors.map(([, tensor]) => tensor);
    if (!fills(stored, dataStart, size)) {
      throw unsupported(`the tensors of ${name} overlap, or leave bytes that belong to none`);
    }
    return new Map(tensors);
  } catch (error) {
    throw error instanceof RequestError && error.code !== "model_unsupported" ? damaged : error;
  } finally {
    await file.close();
  }
}

/** The format requires this, so that a file can neither hide data nor claim more than it has. */
function fills(tensors: StoredTensor[], start: number, end: number): boolean {
  let reached = start;
  for (const { offset, bytes } of tensors.sort((a, b) => a.offset - b.offset || a.bytes - b.bytes)) {
    if (offset !== reached) return false;
    reached += bytes;
  }
  return reached === end;
}
