// Reads Python's pickle format into plain records. A pickle is a program, and this one only notes down the calls
// that it asks for: nothing is looked up by name, and nothing is run.

/** A class or function, as `module.name`. */
export class PythonName {
  readonly name: string;

  constructor(name: string) {
    this.name = name;
  }
}

/** A call that was not made, with what would then have been put into its result. */
export class PythonCall {
  readonly callee: string;
  readonly args: unknown[];
  readonly items = new Map<unknown, unknown>();
  state: unknown;

  constructor(callee: unknown, args: unknown) {
    if (!(callee instanceof PythonName && Array.isArray(args))) throw new Error("it calls something with no name");
    this.callee = callee.name;
    this.args = args;
  }
}

const MAX_OPERATIONS = 2_000_000;

/**
 * Reads the pickle that starts at `start`, in protocol 2 (PyTorch's own) to 5. A dict becomes a Map, and a
 * reference to outside data the array that names it. `onName` can refuse a name by throwing.
 */
export function readPickle(
  bytes: Buffer,
  start: number,
  onName: (name: string) => void,
): { value: unknown; end: number } {
  const memo = new Map<number, unknown>();
  const marks: number[] = [];
  const stack: unknown[] = [];
  let at = start;

  function take(count: number): Buffer {
    if (at + count > bytes.length) throw new Error("its pickle ends early");
    at += count;
    return bytes.subarray(at - count, at);
  }
  const unsigned = (size: number): number => take(size).readUIntLE(0, size);
  const line = (): string =>
    take(Math.max(bytes.indexOf("\n", at) + 1 - at, 1))
      .toString()
      .slice(0, -1);
  function pop(count: number): unknown[] {
    if (!(count >= 0 && count <= stack.length)) throw new Error("its pickle is malformed");
    return stack.splice(stack.length - count);
  }
  const popToMark = (): unknown[] => pop(stack.length - (marks.pop() ?? Number.NaN));
  function pushName([module, name]: unknown[]): void {
    if (typeof module !== "string" || typeof name !== "string") throw new Error("its pickle is malformed");
    const full = `${module.slice(0, 100)}.${name.slice(0, 100)}`;
    onName(full);
    stack.push(new PythonName(full));
  }
  function append(items: unknown[]): void {
    const list = stack.at(-1);
    if (!Array.isArray(list)) throw new Error("its pickle appends to something that is not a list");
    for (const item of items) list.push(item);
  }
  function assign(pairs: unknown[]): void {
    const target = stack.at(-1);
    const map = target instanceof PythonCall ? target.items : target;
    if (!(map instanceof Map)) throw new Error("its pickle assigns to something that is not a dict");
    for (let index = 0; index < pairs.length; index += 2) map.set(pairs[index], pairs[index + 1]);
  }
  function build([state]: unknown[]): void {
    const target = stack.at(-1);
    if (!(target instanceof PythonCall)) throw new Error("its pickle is malformed");
    target.state = state;
  }
  const call = ([callee, args]: unknown[]): unknown => stack.push(new PythonCall(callee, args));
  // Six bytes hold any size or offset. A longer number is never used, so only its bytes are kept.
  const long = (digits: Buffer): unknown =>
    digits.length > 6 ? digits : digits.length && digits.readIntLE(0, digits.length);

  const operations: Record<string, () => unknown> = {
    "\x80": () => take(1), // PROTO
    "\x95": () => take(8), // FRAME
    "(": () => marks.push(stack.length),
    N: () => stack.push(null),
    "\x88": () => stack.push(true),
    "\x89": () => stack.push(false),
    K: () => stack.push(unsigned(1)),
    M: () => stack.push(unsigned(2)),
    J: () => stack.push(take(4).readInt32LE()),
    "\x8a": () => stack.push(long(take(unsigned(1)))),
    G: () => stack.push(take(8).readDoubleBE()),
    X: () => stack.push(take(unsigned(4)).toString()),
    T: () => stack.push(take(unsigned(4)).toString()),
    U: () => stack.push(take(unsigned(1)).toString()),
    "\x8c": () => stack.push(take(unsigned(1)).toString()),
    ")": () => stack.push([]),
    "]": () => stack.push([]),
    "}": () => stack.push(new Map()),
    t: () => stack.push(popToMark()),
    "\x85": () => stack.push(pop(1)),
    "\x86": () => stack.push(pop(2)),
    "\x87": () => stack.push(pop(3)),
    a: () => append(pop(1)),
    e: () => append(popToMark()),
    s: () => assign(pop(2)),
    u: () => assign(popToMark()),
    q: () => memo.set(unsigned(1), stack.at(-1)),
    r: () => memo.set(unsigned(4), stack.at(-1)),
    "\x94": () => memo.set(memo.size, stack.at(-1)),
    h: () => stack.push(memo.get(unsigned(1))),
    j: () => stack.push(memo.get(unsigned(4))),
    c: () => pushName([line(), line()]),
    "\x93": () => pushName(pop(2)),
    R: () => call(pop(2)),
    "\x81": () => call(pop(2)), // NEWOBJ
    b: () => build(pop(1)),
    Q: () => {}, // BINPERSID
  };
  for (let count = 0; count < MAX_OPERATIONS; count++) {
    const code = unsigned(1);
    if (code === 0x2e) return { value: pop(1)[0], end: at };
    const operation = operations[String.fromCharCode(code)];
    if (!operation) throw new Error(`its pickle has the operation 0x${code.toString(16)}, which is not read`);
    operation();
  }
  throw new Error(`its pickle has more than ${MAX_OPERATIONS} operations`);
}
