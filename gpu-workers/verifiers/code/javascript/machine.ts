// QuickJS, through its C interface. The library's own wrapper swallows what a callback throws, and throwing through the
// engine is the one way to stop a guest that no guest can catch.
import { readFileSync } from "node:fs";
import type {
  BorrowedHeapCharPointer,
  EvalDetectModule,
  EvalFlags,
  HostRefId,
  IntrinsicsFlags,
  JSContextPointer,
  JSContextPointerPointer,
  JSRuntimePointer,
  JSValueConstPointer,
  JSValueConstPointerPointer,
  JSValuePointer,
  OwnedHeapCharPointer,
} from "quickjs-emscripten";
import { type Engine, LimitedMemory, Stop, startEngine } from "./engine.ts";
import type { Channel, HostRequest } from "./protocol.ts";

/** About 11,000 calls deep, as in Node. */
const STACK_BYTES = 2_000_000;
/** A step is a call or a jump. One call can search a huge array, so the engine's own interval can last many seconds. */
const [ENGINE_POLL_STEPS, POLL_STEPS] = [10_000, 200];
const MAX_MESSAGE_BYTES = 2 ** 26;

export type Role = "program" | "tests";

export interface Listener {
  hear: Channel<string>;
  /** Called every few hundred steps. It throws to stop the guest. */
  poll(): void;
}

const machines = new Map<Role, Machine>();

/** A guest as it was just after its start. The one that was given before for this role must not be used any more. */
export async function freshMachine(role: Role, memoryMb: number, listener: Listener): Promise<Machine> {
  const kept = machines.get(role);
  const machine = kept?.memory.limitMb === memoryMb ? kept : new Machine(role, memoryMb);
  await machine.reset(listener);
  machines.set(role, machine);
  return machine;
}

/** One guest, with a memory of its own. It starts once; after that, a copy of its memory takes it back to then. */
export class Machine {
  readonly memory: LimitedMemory;
  readonly #role: Role;
  #listener: Listener = { hear: () => "0", poll() {} };
  #engine!: Engine;
  #runtime!: JSRuntimePointer;
  #context!: JSContextPointer;
  #serve!: JSValuePointer;
  /** Room for the pointers that C takes by address. */
  #scratch = 0;
  #countdownAt = 0;
  #countdown: Int32Array | undefined;
  #restore: (() => void) | undefined;
  /** Calls that have not returned. After a stop, the engine's stack pointer is still where they left it. */
  #depth = 0;

  constructor(role: Role, memoryMb: number) {
    this.#role = role;
    this.memory = new LimitedMemory(memoryMb);
  }

  async reset(listener: Listener): Promise<void> {
    this.#restore?.();
    if (!this.#restore || this.#depth > 0) {
      this.#engine = await startEngine(this.memory);
      this.#connect();
      this.#restore?.();
      this.#depth = 0;
    }
    this.#restore ??= this.#boot();
    this.#listener = listener;
  }

  ask(subject: HostRequest, text = ""): string {
    this.#depth++;
    const args = [this.#newString(subject), this.#newString(text)];
    const result = this.#call(this.#serve, args);
    const reply = this.#read(result);
    for (const value of [...args, result]) this.#engine.ffi.QTS_FreeValuePointer(this.#context, value);
    this.#depth--;
    return reply;
  }

  /** Runs what promises are waiting to run, and says whether there was any. */
  runJobs(): boolean {
    const { ffi } = this.#engine;
    if (!ffi.QTS_IsJobPending(this.#runtime)) return false;
    const result = this.#enter(() =>
      ffi.QTS_ExecutePendingJob(this.#runtime, -1, this.#scratch as JSContextPointerPointer),
    );
    ffi.QTS_FreeValuePointer(this.#context, result);
    return true;
  }

  #connect(): void {
    const { module, ffi } = this.#engine;
    const refuse = (): never => {
      throw new Error("No module loader was set.");
    };
    module.callbacks = {
      callFunction: (_, _context, _this, _count, argv) => {
        const [subject = "", text = ""] = [0, 1].map((at) => this.#read(ffi.QTS_ArgvGetJSValueConstPointer(argv, at)));
        return this.#newString(this.#listener.hear(subject, text));
      },
      shouldInterrupt: () => {
        this.#pollSooner();
        this.memory.check();
        this.#listener.poll();
        return 0;
      },
      freeHostRef() {},
      loadModuleSource: refuse,
      normalizeModule: refuse,
    };
  }

  /** The countdown has no setter. At the first poll, it is the field of the context that holds the engine's interval. */
  #pollSooner(): void {
    const { HEAPU8 } = this.#engine.module;
    if (this.#countdown?.buffer !== HEAPU8.buffer) {
      this.#countdownAt ||=
        this.#context + 4 * new Int32Array(HEAPU8.buffer, this.#context, 256).indexOf(ENGINE_POLL_STEPS);
      if (this.#countdownAt < this.#context) throw new Error("This build of QuickJS polls in another way.");
      this.#countdown = new Int32Array(HEAPU8.buffer, this.#countdownAt, 1);
    }
    this.#countdown[0] = POLL_STEPS;
  }

  #boot(): () => void {
    const { module, ffi } = this.#engine;
    this.#scratch = module._malloc(8);
    this.#runtime = ffi.QTS_NewRuntime();
    ffi.QTS_RuntimeSetMaxStackSize(this.#runtime, STACK_BYTES);
    ffi.QTS_RuntimeEnableInterruptHandler(this.#runtime);
    this.#context = ffi.QTS_NewContext(this.#runtime, 0 as IntrinsicsFlags);
    const bundle = readFileSync(new URL(`./javascript/${this.#role}.js`, import.meta.url), "utf8");
    const start = this.#withText(`(function (hostChannel) {${bundle}\nreturn guest.serve; })`, (pointer, bytes) =>
      ffi.QTS_Eval(this.#context, pointer, bytes, "node", 0 as EvalDetectModule, 0 as EvalFlags),
    );
    this.#serve = this.#call(start, [ffi.QTS_NewFunction(this.#context, "host", 2, false, 1 as HostRefId)]);
    return this.memory.snapshot(this.#scratch);
  }

  #enter(run: () => JSValuePointer): JSValuePointer {
    this.#depth++;
    const result = run();
    this.#depth--;
    this.memory.check();
    return result;
  }

  #call(callee: JSValuePointer, args: JSValuePointer[]): JSValuePointer {
    const { ffi } = this.#engine;
    new Uint32Array(this.memory.buffer, this.#scratch, args.length).set(args);
    const argv = this.#scratch as JSValueConstPointerPointer;
    const result = this.#enter(() => ffi.QTS_Call(this.#context, callee, ffi.QTS_GetUndefined(), args.length, argv));
    const thrown = ffi.QTS_ResolveException(this.#context, result);
    if (!thrown) return result;
    const message = this.#read(thrown);
    throw this.#restore ? new Stop("error", message) : new Error(message);
  }

  #read(value: JSValuePointer | JSValueConstPointer): string {
    const { ffi, module } = this.#engine;
    const pointer = ffi.QTS_GetString(this.#context, value);
    this.memory.check();
    const bytes = module.HEAPU8.indexOf(0, pointer) - pointer;
    if (bytes > MAX_MESSAGE_BYTES) throw new Stop("output_limit", "A value of more than 64 MiB was passed or printed.");
    const text = pointer ? Buffer.from(this.memory.buffer, pointer, bytes).toString() : "";
    ffi.QTS_FreeCString(this.#context, pointer);
    return text;
  }

  #newString(text: string): JSValuePointer {
    return this.#withText(text, (pointer) => this.#engine.ffi.QTS_NewString(this.#context, pointer));
  }

  #withText(text: string, use: (pointer: BorrowedHeapCharPointer, bytes: number) => JSValuePointer): JSValuePointer {
    const { module } = this.#engine;
    const bytes = Buffer.byteLength(text);
    const pointer = module._malloc(bytes + 1) as OwnedHeapCharPointer;
    this.memory.check(pointer === 0);
    Buffer.from(this.memory.buffer, pointer, bytes + 1).write(`${text}\0`);
    const result = use(pointer, bytes);
    module._free(pointer);
    this.memory.check();
    return result;
  }
}
