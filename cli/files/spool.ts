import { readSync, writeFileSync } from "node:fs";
import type { FileHandle } from "node:fs/promises";
import { tmpdir } from "node:os";
import { messageOf } from "../../shared/errors.ts";
import { splitLines } from "../../shared/lines.ts";
import { scratchFile } from "../../shared/scratch-file.ts";

const BUFFER_BYTES = 2 ** 20;
const HEAD_BYTES = 10;

/** Values set aside on disk, for work that must see them all before it can write one. */
export class Spool {
  readonly #file: FileHandle;
  #waiting: string[] = [];
  #written = 0;
  #end = 0;

  private constructor(file: FileHandle) {
    this.#file = file;
  }

  static async open(): Promise<Spool> {
    return new Spool(await scratchFile().catch(refuse));
  }

  /** Takes a value's JSON, and returns its place. */
  add(json: string): number {
    const place = this.#end;
    const bytes = Buffer.byteLength(json);
    this.#waiting.push(`${bytes}`.padEnd(HEAD_BYTES), json, "\n");
    this.#end += HEAD_BYTES + bytes + 1;
    if (this.#end - this.#written > BUFFER_BYTES) this.#flush();
    return place;
  }

  at<Value>(place: number): Value {
    this.#flush();
    return JSON.parse(this.#text(place + HEAD_BYTES, Number(this.#text(place, HEAD_BYTES))));
  }

  /** Every value in order, with the length of its JSON. */
  async *all<Value>(signal: AbortSignal): AsyncGenerator<{ value: Value; characters: number }> {
    this.#flush();
    for await (const line of splitLines(
      this.#file.createReadStream({ start: 0, encoding: "utf8", autoClose: false }),
    )) {
      signal.throwIfAborted();
      yield { value: JSON.parse(line.slice(HEAD_BYTES)), characters: line.length };
    }
  }

  close(): Promise<void> {
    return this.#file.close();
  }

  #text(place: number, bytes: number): string {
    const buffer = Buffer.allocUnsafe(bytes);
    return buffer.toString("utf8", 0, readSync(this.#file.fd, buffer, 0, bytes, place));
  }

  #flush(): void {
    if (this.#written === this.#end) return;
    try {
      writeFileSync(this.#file.fd, this.#waiting.join(""));
    } catch (error) {
      refuse(error);
    }
    this.#waiting = [];
    this.#written = this.#end;
  }
}

function refuse(error: unknown): never {
  throw new Error(
    `Cannot write a temporary file in ${tmpdir()} (${messageOf(error)}). Set TMPDIR to a folder with room.`,
  );
}
