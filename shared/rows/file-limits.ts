import { MIB } from "../limits.ts";

/** Apart from `LIMITS`, since the edge reads no files and should not carry these. */
export const FILE_LIMITS = {
  /** Rollouts that repeat a long prompt reach about 100. */
  gzipRatio: 200,
  /** How much may lie beyond that ratio, so that a small file is never refused for it. */
  gzipFreeBytes: 64 * MIB,
  csvColumns: 4096,
  parquetFooterBytes: 32 * MIB,
  /** The memory for one page, and the dictionary, of each column that is read. */
  parquetPageBytes: 512 * MIB,
  /** A dictionary stores a repeated prompt once, so honest Parquet files expand much further than gzip. */
  parquetRatio: 2000,
  parquetFreeBytes: 512 * MIB,
} as const;
