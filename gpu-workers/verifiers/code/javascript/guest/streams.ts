// The standard streams, and the parts of `fs` and `readline` that reach them. The input comes as one chunk.
import { type Bytes, bytesOf, textOf } from "./bytes.ts";
import { EventEmitter } from "./emitter.ts";
import { ask, stringify } from "./host.ts";
import { timers } from "./timers.ts";

type Encoding = string | { encoding?: string } | null | undefined;
type Question = (answer: string) => void;

let unread: string | Bytes = "";

export function setInput(input: string): void {
  unread = input;
}

function readAll(options: Encoding): string | Bytes {
  const encoding = typeof options === "string" ? options : options?.encoding;
  const rest = unread;
  unread = "";
  if (typeof rest === "string" && /^utf-?8$/i.test(encoding ?? "")) return rest;
  const bytes = typeof rest === "string" ? bytesOf(rest) : rest;
  return encoding ? bytes.toString(encoding) : bytes;
}

class Output extends EventEmitter {
  readonly fd: number;

  constructor(fd: number) {
    super();
    this.fd = fd;
  }

  write = (data: unknown, ...rest: unknown[]): boolean => {
    ask(this.fd === 1 ? "stdout" : "stderr", stringify(textOf(data)));
    const done = rest.at(-1);
    if (typeof done === "function") timers.setImmediate(() => done());
    return true;
  };

  end(data: unknown = ""): void {
    this.write(data);
  }
}

class Input extends EventEmitter {
  readonly fd = 0;
  #encoding: Encoding;
  #isFlowing = false;

  protected override listened(event: unknown): void {
    if (event === "data" || event === "readable") this.resume();
  }

  setEncoding(encoding: string): this {
    this.#encoding = encoding;
    return this;
  }

  read(): string | Bytes | null {
    return unread.length > 0 ? readAll(this.#encoding) : null;
  }

  resume(): this {
    if (this.#isFlowing) return this;
    this.#isFlowing = true;
    timers.setImmediate(() => {
      if (!this.emit("readable") && unread.length > 0) this.emit("data", this.read());
      timers.setImmediate(() => ["end", "close"].map((event) => this.emit(event)));
    });
    return this;
  }

  pause(): this {
    return this;
  }

  destroy(): this {
    return this.removeAllListeners();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<string | Bytes> {
    if (unread.length > 0) yield readAll(this.#encoding);
  }
}

export const [stdin, stdout, stderr] = [new Input(), new Output(1), new Output(2)];

class Lines extends EventEmitter {
  readonly #output: Output | undefined;
  #prompt: string;
  #question: Question | undefined;
  #isClosed = false;

  constructor(input: Input, output: Output | undefined, prompt = "> ") {
    super();
    this.#output = output;
    this.#prompt = prompt;
    let rest = "";
    input.setEncoding("utf8").on("data", (chunk) => {
      const lines = String(chunk).replaceAll("\r\n", "\n").split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines) this.#give(line);
    });
    input.on("end", () => {
      if (rest && !this.#isClosed) this.#give(rest);
      this.close();
    });
  }

  #give(line: string): void {
    const question = this.#question;
    this.#question = undefined;
    if (question) question(line);
    else this.emit("line", line);
  }

  question(query: string, answered?: Question): Promise<string> | undefined {
    if (!answered) return new Promise((resolve) => void this.question(query, resolve));
    this.#output?.write(query);
    this.#question = answered;
    return undefined;
  }

  setPrompt(prompt: string): void {
    this.#prompt = prompt;
  }

  prompt(): void {
    this.#output?.write(this.#prompt);
  }

  pause(): this {
    return this;
  }

  resume(): this {
    return this;
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.emit("close");
  }

  [Symbol.asyncIterator](): AsyncGenerator<unknown> {
    const lines: unknown[] = [];
    this.on("line", (line) => lines.push(line));
    const closed = new Promise((resolve) => (this.#isClosed ? resolve(undefined) : this.once("close", resolve)));
    return (async function* () {
      await closed;
      yield* lines;
    })();
  }
}

export const readline = {
  createInterface: (options: Input | { input: Input; output?: Output; prompt?: string }, output?: Output) =>
    options instanceof Input ? new Lines(options, output) : new Lines(options.input, options.output, options.prompt),
};

const DESCRIPTORS = new Map<unknown, number>([
  ["/dev/stdin", 0],
  ["/dev/fd/0", 0],
  ["/dev/stdout", 1],
  ["/dev/stderr", 2],
]);

function open(file: unknown, allowed = [0, 1, 2]): number {
  const fd = DESCRIPTORS.get(file) ?? file;
  if (typeof fd === "number" && allowed.includes(fd)) return fd;
  throw Object.assign(new Error(`ENOENT: no such file or directory, open '${String(file)}'`), { code: "ENOENT" });
}

function readFileSync(file: unknown, options?: Encoding): string | Bytes {
  open(file, [0]);
  return readAll(options);
}

function writeSync(file: unknown, data: unknown, offset = 0, length?: number): number {
  const part =
    data instanceof Uint8Array ? data.subarray(offset, length === undefined ? length : offset + length) : data;
  (open(file, [1, 2]) === 1 ? stdout : stderr).write(part);
  return bytesOf(part as string).length;
}

export const fs = {
  readFileSync,
  writeSync,
  writeFileSync: (file: unknown, data: unknown) => void (open(file, [1, 2]) === 1 ? stdout : stderr).write(data),
  openSync: (file: unknown) => open(file),
  existsSync: (file: unknown) => DESCRIPTORS.has(file),
  createReadStream: (file: unknown) => [stdin][open(file, [0])],
  readSync(file: unknown, buffer: Uint8Array, offset = 0, length = buffer.length - offset): number {
    const rest = readFileSync(file) as Bytes;
    const taken = rest.subarray(0, length);
    buffer.set(taken, offset);
    unread = rest.slice(length);
    return taken.length;
  },
  readFile(file: unknown, ...rest: unknown[]): void {
    const done = rest.pop() as (error: null, data: unknown) => void;
    const data = readFileSync(file, rest[0] as Encoding);
    timers.setImmediate(() => done(null, data));
  },
  promises: { readFile: async (file: unknown, options?: Encoding) => readFileSync(file, options) },
};
