import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "./scratch.ts";

export function fileOf(content: string | Buffer | unknown[]) {
  const path = join(scratchFolder(), "rows.jsonl");
  writeFileSync(path, Array.isArray(content) ? content.map((row) => `${JSON.stringify(row)}\n`).join("") : content);
  return path;
}
