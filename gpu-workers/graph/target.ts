import type { Precision } from "../../shared/schemas/scorer.ts";

/** A rehearsal runs CUDA's graphs and batches on the CPU, so that they can be checked without a GPU. */
export type Device = "cpu" | "cuda" | "rehearsal";

/** What a graph is built for. */
export interface Target {
  device: Device;
  precision: Precision;
}

/** The precisions that a device has kernels for, its default first. */
export function precisionsOf(device: Device): [Precision, Precision] {
  return device === "cpu" ? ["fp32", "int8"] : ["fp16", "fp32"];
}
