// Node itself says what is right here.
import assert from "node:assert";
import { spawnSync } from "node:child_process";
import { openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { format } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { startPlatform } from "../support/platform.ts";
import { scratchFolder } from "../support/scratch.ts";

const platform = await startPlatform();
const folder = scratchFolder();
const SCORER = { type: "code", language: "javascript", partial_credit: true };

async function judged(reference: unknown, program: string) {
  const groups = [{ prompt: "Write it.", reference, completions: [`\`\`\`js\n${program}\n\`\`\``] }];
  const [result] = (await platform.score(SCORER, groups)).groups[0].results;
  expect(result?.error).toBeNull();
  return result?.details as { reason?: string; tests: { passed: boolean; status: string; message?: string }[] };
}

function inNode(source: string, input = "") {
  const file = join(folder, "input");
  writeFileSync(file, input);
  return spawnSync(process.execPath, ["-e", source], {
    stdio: [openSync(file, "r"), "pipe", "pipe"],
    encoding: "utf8",
  });
}

const INPUT = "3 é\r\n1 2 3\n\nlast\n";
const READLINE = 'const rl = require("readline").createInterface({ input: process.stdin });';

test.each([
  'console.log(require("fs").readFileSync(0, "utf8").split("\\n"))',
  'const data = require("node:fs").readFileSync("/dev/stdin"); console.log(data.length, data[2], data.toString().trim())',
  'const b = Buffer.alloc(4); let n; while ((n = require("fs").readSync(0, b, 0, 4))) console.log(n, b[0])',
  `${READLINE} const all = []; rl.on("line", (l) => all.push(l)).on("close", () => console.log(all))`,
  `${READLINE} rl.once("line", (l) => { console.log(l); process.exit(0); console.log("no") })`,
  `${READLINE} rl.on("line", (l) => { console.log(l); rl.close() })`,
  `${READLINE} (async () => { for await (const l of rl) console.log([l]) })()`,
  `${READLINE} const it = rl[Symbol.asyncIterator](); (async () => console.log(await it.next(), await it.next()))()`,
  'const rl = require("readline").createInterface(process.stdin, process.stdout); rl.question("? ", (a) => rl.question("", (b) => console.log(a, b)))',
  'let s = ""; process.stdin.on("data", (d) => (s += d)); process.stdin.on("end", () => process.stdout.write(s.toUpperCase()))',
  'const all = []; process.stdin.on("data", (d) => all.push(d)).on("end", () => console.log(Buffer.concat(all).toString()))',
  'process.stdin.setEncoding("utf8").on("readable", () => { let c; while ((c = process.stdin.read()) !== null) console.log(c.length) })',
  'setTimeout(console.log, 60, 4); const t = setInterval(() => { console.log(3); clearInterval(t) }, 5); Promise.resolve(2).then(console.log); console.log(1); process.on("exit", () => console.log(5))',
  'console.log("%s is %d%% %i %j", "a", 5, 2.5, { a: 1 }, 1n, -0, [-0, , "it\'s"], 1e21, 0.1 + 0.2, Symbol("s"), null)',
  "class P { x = 1; get y() { return 2 } } const o = { p: new P(), P, f() {}, d: new Date(0), r: /a/g, deep: { a: { b: { c: 1 } } } }; o.o = o; console.log(o)",
  "console.log(Array.from({ length: 120 }, (_, i) => i * i), new Map([[1, new Set([2])]]), new Int32Array(3))",
  'console.log(["b", "A", "a", "B"].sort((a, b) => a.localeCompare(b)), (1234567.891).toLocaleString(), structuredClone([new Map([[1, 2]])]))',
  'console.log(1); console.error("noise"); console.assert(false)',
  "console.log(1); process.exitCode = 2",
  "console.log(1); setTimeout(() => null.x)",
  "async function main() { console.log(1); throw new Error() } main()",
])("prints and ends as Node does: %s", async (program) => {
  const { stdout, status } = inNode(program, INPUT);
  const { tests, reason } = await judged({ cases: [{ input: INPUT, output: stdout }] }, program);
  expect(tests[0]?.status, reason).toBe(status === 0 ? "passed" : "error");
});

const PROGRAM = `
const same = (x) => x;
const sort = (list) => void list.sort();
const later = async (list) => { await new Promise((r) => setTimeout(r, 5)); list.push(1); };
class Oops extends RangeError { constructor() { super("bad value"); this.code = 7; } }
function oops() { throw new Oops(); }
class Stack { #items = []; push(x) { this.#items.push(x); return this; } pop() { return this.#items.pop(); }
  includes(x) { return this.#items.includes(x); } get size() { return this.#items.length; }
  *[Symbol.iterator]() { yield* this.#items; } toString() { return "stack"; } static of(x) { return new Stack().push(x); } }
class Point { constructor(x) { this.x = x; } }
const counter = () => ({ n: 0, next() { return ++this.n; } });
const twice = (f) => (x) => f(f(x));
const speak = (animal) => animal.speak();
const reverse = (node) => { let last = null; while (node) [node.next, last, node] = [last, node, node.next]; return last; };
function* upTo(n) { for (let i = 0; i < n; i++) yield i; }
function self() { return this.x; }
function debounce(f, ms) { let t; return (...a) => { clearTimeout(t); t = setTimeout(f, ms, ...a); }; }
`;

test.each<[string, boolean]>([
  [
    "assert.deepStrictEqual(same([1n, NaN, -0, undefined, , '\\0\\ud800', /a/g]), [1n, NaN, -0, undefined, , '\\0\\ud800', /a/g])",
    true,
  ],
  ["const a = { list: [] }; a.list.push(a); assert.strictEqual(same(a), a)", true],
  ["const a = [3, 1, 2]; sort(a); assert.deepEqual(a, [1, 2, 3])", true],
  ["const a = new Int8Array([3, 1]); sort(a); assert.deepEqual([...a], [1, 3])", true],
  ["assert.doesNotThrow(() => sort(Object.freeze([2, 1])))", false],
  ["const a = []; await later(a); assert.deepEqual(a, [1])", true],
  [
    "assert.throws(oops, Oops); assert.throws(oops, RangeError); assert.throws(oops, /bad/); assert.throws(oops, { code: 7 })",
    true,
  ],
  ["assert.throws(oops, TypeError)", false],
  ["assert.throws(() => same(1))", false],
  ["assert.throws(oops, (e) => e instanceof Oops && e.message === 'bad value')", true],
  ["await assert.rejects(later(null), TypeError)", true],
  ["assert.rejects(later([]))", false],
  ["assert.match(same('abc'), /b/); assert.doesNotMatch(same('abc'), /d/)", true],
  [
    "const s = new Stack(), o = {}; s.push(1).push(o); assert(s.size === 2 && s.pop() === o && s instanceof Stack && s.includes(1))",
    true,
  ],
  ["assert.deepEqual([...Stack.of(1)], [1]); assert.equal(String(new Stack()), 'stack')", true],
  ["assert.deepStrictEqual(new Point(1), new Point(1)); assert.deepEqual(new Point(1), { x: 1 })", true],
  ["assert.deepStrictEqual(new Point(1), { x: 1 })", false],
  ["const p = new Point(1); p.x = [2]; assert.equal(JSON.stringify(p), '{\"x\":[2]}')", true],
  ["const c = counter(); c.next(); assert.equal(c.next(), 2); assert.equal(c.n, 2)", true],
  ["assert.equal(twice((x) => x * 3)(1), 9); assert.equal(self.call({ x: 4 }), 4)", true],
  ["class Dog { #word = 'woof'; speak() { return this.#word } } assert.equal(speak(new Dog()), 'woof')", true],
  [
    "class L { constructor(v, next) { this.v = v; this.next = next } } assert.deepStrictEqual(reverse(new L(1, new L(2, null))), new L(2, new L(1, null)))",
    true,
  ],
  ["let n = null; for (let i = 0; i < 20000; i++) n = { i, next: n }; assert.equal(reverse(n).i, 0)", true],
  ["assert.deepEqual(Array.from(upTo(3)), [0, 1, 2])", true],
  [
    "let n = 0; const f = debounce(() => n++, 50); f(); f(); setTimeout(() => assert.equal(n, 0), 5); setTimeout(() => assert.equal(n, 1), 200)",
    true,
  ],
  ["debounce((x) => assert.equal(x, 1), 5)(2)", false],
  ["try { assert.equal(same(1), 2) } catch { assert.equal(same(1), 1) }", true],
  ["require('assert/strict').equal(same(1), '1')", false],
])("judges as Node does: %s", async (tests, passes) => {
  expect(inNode(`const assert = require("assert"); ${PROGRAM} (async () => { ${tests} })()`).status === 0).toBe(passes);
  const details = await judged({ tests }, PROGRAM);
  expect(
    details.tests.every(({ passed }) => passed),
    details.reason,
  ).toBe(passes);
});

/** Source for a value. The choices are few, so that two are often equal or nearly so. */
const { value: sources } = fc.letrec<{ value: string }>((tie) => {
  const items = fc.array(tie("value"), { maxLength: 3 });
  const entries = items.map((all) => all.map((item, at) => `["k${at}", ${item}]`));
  return {
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(
        "0",
        "-0",
        "1",
        "'1'",
        "1n",
        "true",
        "''",
        "NaN",
        "null",
        "undefined",
        "new Date(1)",
        "/a/",
        "new Int8Array(1)",
      ),
      items.map((all) => `[${all}]`),
      items.map((all) => `new Set([${all}])`),
      entries.map((all) => `new Map([${all}])`),
      entries.map((all) => `Object.fromEntries([${all}])`),
    ),
  };
});
const evaluate = (source: string): unknown => new Function(`return ${source}`)();

test("compares values that have crossed as Node compares them", async () => {
  const methods = [
    "deepEqual",
    "deepStrictEqual",
    "notDeepEqual",
    "notDeepStrictEqual",
    "equal",
    "strictEqual",
  ] as const;
  const pairs = fc.sample(fc.tuple(sources, sources, fc.nat(2), fc.constantFrom(...methods)), {
    seed: 1,
    numRuns: 900,
  });
  const cases = pairs.map(([a, other, choice, method]) => ({
    a,
    b: [a, a.replace(/(?<!')\b1\b/, "'1'"), other][choice] as string,
    method,
  }));
  const expected = cases.map(({ a, b, method }) => {
    try {
      (assert[method] as (a: unknown, b: unknown) => void)(evaluate(a), evaluate(b));
      return true;
    } catch {
      return false;
    }
  });
  const tests = cases.map(({ b, method }, at) => `assert.${method}(value(${at}), ${b})`);
  const details = await judged({ tests }, `const all = [${cases.map(({ a }) => a)}];\nconst value = (at) => all[at];`);
  expect(cases.filter((_, at) => details.tests[at]?.passed !== expected[at])).toEqual([]);
});

test("formats values as Node does", async () => {
  const lists = fc.array(fc.oneof(fc.integer(), fc.nat(99), fc.string({ maxLength: 8 })), {
    maxLength: 40,
    size: "max",
  });
  const all = fc.sample(
    fc.oneof(
      sources,
      lists.map((list) => JSON.stringify(list)),
    ),
    { seed: 2, numRuns: 300 },
  );
  const tests = all.map((source, at) => `assert.equal(shown(${at}), ${JSON.stringify(format(evaluate(source)))})`);
  const details = await judged(
    { tests },
    `const all = [${all}];\nconst shown = (at) => require("util").format(all[at]);`,
  );
  expect(all.filter((_, at) => !details.tests[at]?.passed)).toEqual([]);
});
