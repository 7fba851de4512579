import { MIB } from "../../shared/limits.ts";

/** Where a tensor's bytes lie. */
export interface StoredTensor {
  path: string;
  /** As safetensors names it. */
  dtype: string;
  shape: number[];
  offset: number;
  bytes: number;
  /** A matrix whose columns, and not its rows, are contiguous. */
  isTransposed?: boolean;
}

/** Lists the tensors of the file at `path` without reading them. Messages call the file `name`. */
export type TensorLister = (path: string, name: string) => Promise<Map<string, StoredTensor>>;

/** The most that a file's list of tensors may take. That is room for some 50,000. */
export const MAX_LISTING_BYTES = 8 * MIB;

export function elementCount(shape: number[]): number {
  return shape.reduce((product, size) => product * size, 1);
}
