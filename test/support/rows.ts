import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { asLines } from "./reading.ts";
import { scratchFolder } from "./scratch.ts";

export function fileOf(content: string | Buffer | unknown[]) {
  const path = join(scratchFolder(), "rows.jsonl");
  writeFileSync(path, Array.isArray(content) ? asLines(content) : content);
  return path;
}
