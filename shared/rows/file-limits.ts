import { MIB } from "../limits.ts";

/** Apart from `LIMITS`, since the edge reads no files and should not carry these. */
export const FILE_LIMITS = {
  /** Gzip reaches about 1,000 on one repeated byte, and rollouts stay far below this. */
  gzipRatio: 500,
  /** So that a small file is never refused for its ratio. */
  gzipFreeBytes: 16 * MIB,
  csvColumns: 4096,
  parquetFooterBytes: 64 * MIB,
  /** Of the columns that are read, once decompressed. */
  rowGroupBytes: 512 * MIB,
  rowGroupValues: 20_000_000,
  /** A dictionary stores a repeated prompt once, so honest Parquet files expand much further than gzip. */
  parquetRatio: 10_000,
  parquetFreeBytes: 1024 * MIB,
} as const;
