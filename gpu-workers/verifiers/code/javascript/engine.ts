// The WebAssembly build of QuickJS, and the memory that it runs in.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import {
  type EmscriptenModuleLoader,
  type QuickJSEmscriptenModule,
  type QuickJSFFI,
  RELEASE_SYNC,
} from "quickjs-emscripten";
import { formatCount, MIB } from "../../../../shared/limits.ts";
import type { Status } from "../language.ts";

const PAGE_BYTES = 2 ** 16;
const INITIAL_BYTES = 16 * MIB;
/** The build keeps 5 MiB of stack just below its heap. Nothing in it outlives a call, so most need not be copied. */
const IDLE_STACK_BYTES = 4.75 * MIB;
/** Emscripten asks for three sizes, each less generous, before an allocation fails. */
const TRIES_TO_GROW = 3;

export interface Engine {
  module: QuickJSEmscriptenModule;
  ffi: QuickJSFFI;
}

/** Ends a run. It is thrown through the engine, past every `catch` and `finally` of the guest. */
export class Stop extends Error {
  readonly status: Status;

  constructor(status: Status, message: string) {
    super(message);
    this.status = status;
  }
}

/** What a guest did to end its run. Any other error is ours, and is thrown on. */
export function stopOf(error: unknown): Stop {
  if (error instanceof Stop) return error;
  // Some of the engine's recursion uses up the host's stack before its own.
  if (error instanceof RangeError && error.message.includes("call stack")) {
    return new Stop("error", `RangeError: ${error.message}`);
  }
  if (error instanceof WebAssembly.RuntimeError) return new Stop("error", "The program crashed the JavaScript engine.");
  throw error;
}

export class LimitedMemory extends WebAssembly.Memory {
  readonly limitMb: number;
  #refusals = 0;

  constructor(limitMb: number) {
    super({ initial: INITIAL_BYTES / PAGE_BYTES, maximum: (limitMb * MIB) / PAGE_BYTES });
    this.limitMb = limitMb;
  }

  override grow(pages: number): number {
    this.#refusals++;
    const before = super.grow(pages);
    if (this.#refusals <= TRIES_TO_GROW) this.#refusals = 0;
    return before;
  }

  check(isFull = false): void {
    if (isFull || this.#refusals >= TRIES_TO_GROW) {
      throw new Stop("memory", `It needed more than ${formatCount(this.limitMb)} MiB of memory.`);
    }
  }

  /** Gives a function that puts back all that is in use now. The allocator's own state is part of that. */
  snapshot(heapStart: number): () => void {
    const bytes = Buffer.from(this.buffer);
    const unused = Buffer.alloc(PAGE_BYTES);
    let end = bytes.length;
    while (unused.equals(bytes.subarray(end - PAGE_BYTES, end))) end -= PAGE_BYTES;
    const heapAt = heapStart - PAGE_BYTES;
    const statics = Buffer.from(bytes.subarray(0, heapAt - IDLE_STACK_BYTES));
    const heap = Buffer.from(bytes.subarray(heapAt, end + PAGE_BYTES));
    return () => {
      const now = new Uint8Array(this.buffer);
      now.set(statics);
      now.set(heap, heapAt);
      this.#refusals = 0;
    };
  }
}

let compiled: WebAssembly.Module | undefined;

export async function startEngine(wasmMemory: LimitedMemory): Promise<Engine> {
  const library = createRequire(import.meta.url).resolve("quickjs-emscripten");
  compiled ??= new WebAssembly.Module(
    readFileSync(createRequire(library).resolve("@jitl/quickjs-wasmfile-release-sync/wasm")),
  );
  const code = compiled;
  const load = (await RELEASE_SYNC.importModuleLoader()) as EmscriptenModuleLoader<QuickJSEmscriptenModule>;
  const module = await load({
    wasmMemory,
    instantiateWasm(imports, onSuccess) {
      const instance = new WebAssembly.Instance(code, imports);
      onSuccess(instance);
      return instance.exports;
    },
  });
  return { module, ffi: new (await RELEASE_SYNC.importFFI())(module) };
}
