import type { FileHandle } from "node:fs/promises";
import { messageOf, RequestError } from "../../shared/errors.ts";
import { MIB } from "../../shared/limits.ts";
import { splitLines } from "../../shared/lines.ts";
import { scratchFile } from "../../shared/scratch-file.ts";

const READ_BYTES = 2 ** 15;

interface Head {
  line: string;
  rest: AsyncIterator<string>;
}

/** A number as text that sorts as the number does. */
export const sortable = (index: number): string => `${index}`.padStart(12, "0");

/** Sorts any number of lines in bounded memory: runs of them go to a temporary file, and are merged from there. */
export async function* sortedLines(lines: AsyncIterable<string>, runCharacters = 4 * MIB): AsyncGenerator<string> {
  let file: FileHandle | undefined;
  const ends: number[] = [];
  let [run, characters]: [string[], number] = [[], 0];
  try {
    for await (const line of lines) {
      run.push(line);
      characters += line.length;
      if (characters < runCharacters) continue;
      file ??= await scratchFile().catch(noRoom);
      const bytes = Buffer.from(run.sort().join("\n"));
      await file.writeFile(bytes).catch(noRoom);
      ends.push((ends.at(-1) ?? 0) + bytes.length);
      [run, characters] = [[], 0];
    }
    if (!file) return yield* run.sort();
    const stored = ends.map((end, index) => splitLines(textIn(file as FileHandle, ends[index - 1] ?? 0, end)));
    yield* merged([...stored, listed(run.sort())]);
  } finally {
    await file?.close();
  }
}

function noRoom(error: unknown): never {
  throw new RequestError("storage_failed", `The worker has no room to sort the rows (${messageOf(error)}).`);
}

async function* textIn(file: FileHandle, start: number, end: number): AsyncGenerator<string> {
  const [decoder, buffer] = [new TextDecoder(), Buffer.alloc(READ_BYTES)];
  for (let at = start; at < end; ) {
    const { bytesRead } = await file.read(buffer, 0, Math.min(READ_BYTES, end - at), at);
    at += bytesRead;
    yield decoder.decode(buffer.subarray(0, bytesRead), { stream: true });
  }
}

async function* listed(lines: string[]): AsyncGenerator<string> {
  yield* lines;
}

async function* merged(runs: AsyncIterator<string>[]): AsyncGenerator<string> {
  /** The next line of each run, the least last. */
  const heads: Head[] = [];
  async function advance(rest: AsyncIterator<string>): Promise<void> {
    const { done, value: line } = await rest.next();
    if (done) return;
    let [low, high] = [0, heads.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((heads[middle] as Head).line > line) low = middle + 1;
      else high = middle;
    }
    heads.splice(low, 0, { line, rest });
  }
  for (const run of runs) await advance(run);
  for (let head = heads.pop(); head; head = heads.pop()) {
    yield head.line;
    await advance(head.rest);
  }
}
