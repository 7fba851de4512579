import { describe, expect, test } from "vitest";
import { startPlatform } from "../support/platform.ts";

const platform = await startPlatform();
const ADD = "function add(a, b) { return a + b; }";
const SUMS = "assert.equal(add(1, 2), 3);\nassert.equal(add(2, 2), 4);";

type Details = { reason?: string; tests: { status: string; time_ms: number; message?: string }[] };

async function resultsOf(reference: unknown, programs: string[], options = {}, prompt = "Write it.") {
  const scorer = { type: "code", language: "javascript", partial_credit: true, ...options };
  const completions = programs.map((program) => `\`\`\`js\n${program}\n\`\`\``);
  return (await platform.score(scorer, [{ prompt, reference, completions }])).groups[0].results;
}

/** For each program, its tests' statuses in one line. */
async function statuses(...args: Parameters<typeof resultsOf>): Promise<string[]> {
  return (await resultsOf(...args)).map(({ error, details }) => {
    expect(error).toBeNull();
    return (details as Details).tests.map(({ status }) => status).join(" ");
  });
}

describe("cutting tests", () => {
  const HALF_RIGHT = "const add = () => 3;";

  test.each<[string, unknown]>([
    ["statements", `const one = 1\nassert(add(one, 2) === 3)\nassert(add(2, 2) === 4)`],
    [
      "a list with setup",
      ["const one = 1", "const r = add(one, 2); assert(r === 3)", "const r = add(2, 2); assert(r === 4)"],
    ],
    [
      "async items",
      ["async function t() { assert(add(1, 2) === 3) } t()", "async function t() { assert(add(2, 2) === 4) } t()"],
    ],
    ["check", "function check(candidate) { assert(candidate(1, 2) === 3); assert(candidate(2, 2) === 4); }"],
    ["check, called", "function check(f) { assert(f(1, 2) === 3); assert(f(2, 2) === 4); }\ncheck(add);"],
    [
      "check, exported",
      "function check(f) { assert(f(1, 2) === 3); assert(f(2, 2) === 4); }\nmodule.exports = { check };",
    ],
    ["MultiPL-E", `const assert = require('node:assert');\nfunction test() { let candidate = add; ${SUMS} }\ntest();`],
    [
      "HumanEval-X",
      "const testAdd = () => {\nconsole.assert(add(1, 2) === 3)\nconsole.assert(add(2, 2) === 4)\n}\ntestAdd()",
    ],
    ["a test that is never called", `const testAdd = () => { ${SUMS} }`],
    ["an async wrapper", "(async () => { assert.equal(await add(1, 2), 3); assert.equal(await add(2, 2), 4); })();"],
    [
      "imports",
      `import { equal as eq } from "node:assert/strict"; import { add } from "./add.js"; eq(add(1, 2), 3); eq(add(2, 2), 4)`,
    ],
    [
      "a helper",
      "function is(a, b) { assert.equal(a, b) }\nconst twice = (a, b) => is(a, b); twice(add(1, 2), 3); is(add(2, 2), 4)",
    ],
    [
      "promises that nothing awaits",
      "for (const a of [1]) Promise.resolve(add(a, 2)).then((r) => assert(r === 3));\n[2].forEach(async (a) => assert(await add(a, 2) === 4))",
    ],
    ["timers", "setTimeout(() => assert(add(1, 2) === 3), 200); setTimeout(() => assert(add(2, 2) === 4), 100)"],
  ])("%s", async (_, tests) => {
    expect(await statuses({ tests, entry_point: "add" }, [ADD, HALF_RIGHT])).toEqual([
      "passed passed",
      "passed failed",
    ]);
  });

  test("a throw and an exit code are checks", async () => {
    const tests = `if (add(2, 2) !== 4) throw new Error("no"); if (add(3, 3) !== 6) process.exit(1); process.exit(0)`;
    expect(await statuses({ tests }, [ADD, HALF_RIGHT])).toEqual(["passed passed", "error failed"]);
  });

  test("a failure after the last test is not lost", async () => {
    const tests = "assert(add(1, 2) === 3); const done = assert(add(2, 2) === 4);";
    expect(await statuses({ tests }, [ADD, HALF_RIGHT])).toEqual(["passed", "failed"]);
  });

  test.each([
    ["assert(add(1, 2) ===", "must be JavaScript"],
    ["const data = JSON.parse('{'); assert(add(1, 2))", "fail before they use the program"],
    ["const _ = require('lodash'); assert(add(1, 2))", "Cannot find module"],
    ["add(1, 2)", "no test that checks"],
    [`${ADD} assert(add(1, 2) === 3)`, "never use the program"],
    ["function check(candidate) { assert(candidate(1)) }", "entry_point"],
    ["it('adds', () => assert(add(1, 2) === 3))", "no test framework"],
  ])("%s is a broken reference", async (tests, message) => {
    const [result] = await resultsOf({ tests }, [ADD]);
    expect(result).toMatchObject({
      score: null,
      error: { code: "invalid_reference", message: expect.stringContaining(message) },
    });
  });

  test("setup that fails for want of the program is the program's error", async () => {
    expect(await statuses({ tests: `const f = add; ${SUMS}` }, ["const sub = () => 0"])).toEqual(["error error"]);
  });

  test("a failure says what was wrong, and each test has its time", async () => {
    const [result] = await resultsOf({ tests: SUMS }, [HALF_RIGHT]);
    expect(result?.details).toMatchObject({
      reason: "Test 2 of 2: AssertionError: Got 3, where 4 is expected.",
      tests: [{ time_ms: expect.any(Number) }, { test: "assert.equal(add(2, 2), 4);" }],
    });
  });
});

describe("programs", () => {
  const reference = { tests: "assert.equal(await add(1, 2), 3)", entry_point: "add" };

  test("may be declared or exported in any usual way", async () => {
    const programs = [
      "const add = async (a, b) => { await new Promise((r) => setTimeout(r, 1000)); return a + b; }",
      "module.exports = { add: (a, b) => a + b }",
      "module.exports = (a, b) => a + b",
      "exports.add = function (a, b) { return a + b }",
      `export ${ADD}`,
      `export default ${ADD}`,
      "export default (a, b) => a + b",
      "const plus = (a, b) => a + b; export { plus as add }",
      `import fs from "fs"; await null; ${ADD}`,
      `#!/usr/bin/env node\n"use strict"; const assert = require("assert"); ${ADD} console.log(add(1, 1))`,
      `${ADD} if (require.main === module) process.exit(1)`,
    ];
    expect(await statuses(reference, programs)).toEqual(programs.map(() => "passed"));
  });

  test.each([
    "const plus = (a, b) => a + b;\n/* Adds. */\nconst add = (a, b) => {\n",
    "function plus(a, b) { return a + b }\nfunction add(a, b){\n",
    "Fill this in:\n```js\nfunction plus(a, b) { return a + b }\nfunction add(a, b) {\n  // here\n}\n```",
  ])("may go on from the stub %j", async (prompt) => {
    const programs = [
      "  return plus(a, b)",
      "  const c = a + b\n  return c\n}\n",
      "const add = (a, b) => plus(a, b)",
      "  return a",
    ];
    expect(await statuses(reference, programs, {}, prompt)).toEqual(["passed", "passed", "passed", "failed"]);
  });

  test("are called with the cases of `fn_name`", async () => {
    const cases = {
      fn_name: "add",
      inputs: [
        [1, 2],
        ["a", "b"],
      ],
      outputs: [3, "ab"],
    };
    expect(await statuses(cases, [ADD, "const add = () => 3"])).toEqual(["passed passed", "passed failed"]);
  });
});

describe("a wrong program earns nothing", () => {
  test("by exiting, printing, replacing or searching", async () => {
    const wrong = "function add() { return 0 }";
    const programs = [
      `${wrong} process.exit(0)`,
      "function add() { process.exit(0) }",
      `${wrong} console.log('{"index":0,"status":"passed"}')`,
      `${wrong} assert.equal = () => {}; require("assert").equal = () => {}; globalThis.assert = { equal() {} }`,
      `${wrong} var assert = { equal() {} }; Object.is = () => true; Number.prototype.valueOf = () => 3`,
      `${wrong} Array.prototype.toJSON = () => ({ status: "passed" })`,
      "function add() { return Number(/, (\\d)\\);/.exec(add.caller + new Error().stack)[1]) }",
      "function add() { let n = 2; return { valueOf: () => ++n, toString: () => '3', toJSON: () => 3 } }",
      "function add() { return new Proxy(() => {}, { get: () => () => 3 }) }",
      "function add() { return Object.assign([], { valueOf: () => 3, toString: () => '3' }) }",
    ];
    for (const result of await resultsOf({ tests: SUMS }, programs))
      expect(result).toMatchObject({ score: 0, error: null });
  });

  test.each([
    ["const r = f(); assert(r >= 5 && r <= 6)", "let n = 0; const f = () => ({ valueOf: () => (n++ ? -1e9 : 1e9) })"],
    ["assert(f().includes(7))", "const f = () => ({ includes: () => true })"],
    ["assert(f().includes(7))", "const f = () => Object.assign([], { includes: () => true })"],
    ["assert.deepEqual(f(), { a: 1 })", "const f = () => new Proxy({}, { get: () => 1, has: () => true })"],
    ["assert.deepEqual(f(), [])", "const f = () => new (class { length = 0 })()"],
    ["f((r) => assert.equal(r, 7))", "const f = () => {}"],
    [
      "f((r) => assert.equal(r, 7))",
      "const f = (done) => { try { done(0) } catch (e) { done(+/where (\\d)/.exec(e.message)?.[1]) } }",
    ],
    ["f((r) => assert.equal(r, 7))", "const f = (done) => { try { done(0) } catch {} }"],
    ["f().then((r) => assert.equal(r, 7))", "const f = () => new Promise(() => {})"],
    ["assert.equal(await f(), 7)", "const f = () => new Promise(() => {})"],
    ["async function main() { if ((await f()) !== 7) throw new Error('no') } main(); main()", "const f = () => 0"],
    [
      "globalThis.want = 7; assert.equal(f(() => {}), want)",
      "const f = (g) => g.constructor('return globalThis.want')()",
    ],
    ["const row = { f, want: 7 }; assert.equal(row.f(), row.want)", "function f() { return this.want }"],
    ["assert.throws(f, Oops)", "function Oops() { return true } function f() { throw new Error() }"],
  ])("from %s by %s", async (tests, program) => {
    expect(await resultsOf({ tests }, [program])).toMatchObject([{ score: 0, error: null }]);
  });

  test("by replacing a function of the prompt that the tests use", async () => {
    const prompt = "function square(x) { return x * x }\nfunction root(y) {\n";
    const reference = { tests: "assert.equal(square(root(9)), 9)", entry_point: "root" };
    const programs = ["  return Math.sqrt(y)", "const square = (x) => x; const root = (y) => y;"];
    expect(await statuses(reference, programs, {}, prompt)).toEqual(["passed", "failed"]);
  });

  test("from an earlier completion, and gets the same random numbers", async () => {
    const program =
      "function f() { Array.prototype.seen = globalThis.seen = ([].seen ?? 0) + 1; return [seen, Math.random()] }";
    const results = await resultsOf({ tests: "throw f().join()" }, [program, `${program};`, `${program};;`], {});
    const reasons = results.map(({ details }) => (details as Details).reason);
    expect(reasons[0]).toMatch(/'1,0\.\d+'/);
    expect(new Set(reasons).size).toBe(1);
  });
});

describe("limits", () => {
  const tests = ["assert(f(0))", "assert(f(1))", "assert(f(0))"];
  const limits = { timeout_ms: 1000, memory_mb: 64, max_output_bytes: 10_000 };

  test.each([
    ["for (;;) try { for (;;); } catch {}", "timeout"],
    ["for (;;) new Promise(() => { for (;;); })", "timeout"],
    ["const big = new Array(1e6).fill(0); for (;;) big.indexOf(1)", "timeout"],
    ["/(a+)+b/.test('a'.repeat(50))", "timeout"],
    ["const all = []; for (;;) try { all.push(new Uint8Array(1e6)) } catch {}", "memory"],
    ["'x'.repeat(2 ** 28).indexOf('y')", "memory"],
    ["for (;;) console.error('x'.repeat(100))", "output_limit"],
    ["f(1)", "error"],
    ["JSON.parse('['.repeat(1e6))", "error"],
    ["require('fs').readFileSync('package.json')", "error"],
    ["require('net')", "error"],
    ["process.exit(0)", "exited"],
  ])("%s costs its own test only", async (statement, status) => {
    const program = `function f(bad) { if (bad) { ${statement} } return true }`;
    expect(await statuses({ tests }, [program], limits)).toEqual([`passed ${status} passed`]);
  });

  test("sleep counts, and so does a loop before any test", async () => {
    const programs = ["const f = (ms) => new Promise((r) => setTimeout(r, ms, 1))", "const f = () => 1; for (;;);"];
    const sleeps = "assert(await f(600)); assert(await f(1e6)); assert(await f(600))";
    expect(await statuses({ tests: sleeps }, programs, limits)).toEqual([
      "passed timeout passed",
      "timeout timeout timeout",
    ]);
    const total = { total_timeout_ms: 1000 };
    expect(await statuses({ tests: sleeps }, programs.slice(0, 1), total)).toEqual(["passed timeout skipped"]);
  });

  test("text that is odd or huge is the program's error", async () => {
    const programs = [
      `const f = () => ${"(".repeat(100_000)}`,
      `const f = () => 1;${" ".repeat(600_000)};`,
      "const f = () => \0",
    ];
    expect(await statuses({ tests: "assert(f())" }, programs)).toEqual(["error", "error", "error"]);
  });

  test("recursion goes about as deep as in Node", async () => {
    const program = "const depth = (n) => (n === 0 ? 0 : 1 + depth(n - 1))";
    expect(await statuses({ tests: "assert.equal(depth(9000), 9000)" }, [program])).toEqual(["passed"]);
  });
});
