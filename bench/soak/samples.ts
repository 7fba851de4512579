import { readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";

export interface ProcessSample {
  pid: number;
  /** Its script under dist/, or its program. */
  kind: string;
  /** Resident. */
  mebibytes: number;
  files: number;
}

export type Sample = ProcessSample[];

/** `root` and all that it has started, directly or not. */
export function sampleProcesses(root: number): Sample {
  const read = (name: string): string => readFileSync(`/proc/${root}/${name}`, "utf8");
  try {
    const [program = "", ...args] = read("cmdline").split("\0");
    const kind = args.map((arg) => /\bdist\/(.+)\.js$/.exec(arg)?.[1]).find(Boolean) ?? (basename(program) || "ended");
    const mebibytes = Number(/^VmRSS:\s+(\d+)/m.exec(read("status"))?.[1] ?? 0) / 1024;
    const files = kind === "ended" ? 0 : readdirSync(`/proc/${root}/fd`).length;
    const children = read(`task/${root}/children`).match(/\d+/g) ?? [];
    return [{ pid: root, kind, mebibytes, files }, ...children.map(Number).flatMap(sampleProcesses)];
  } catch (error) {
    // It ended while it was being read.
    if (["ENOENT", "ESRCH"].includes(`${(error as NodeJS.ErrnoException).code}`)) return [];
    throw error;
  }
}
