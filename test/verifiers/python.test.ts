import fc from "fast-check";
import { expect } from "vitest";
import { startSandbox, statusesOf } from "../support/sandbox.ts";

const { platform, run, pythonTest } = await startSandbox();
const ADD = "def add(a, b):\n    return a + b";
const STUB =
  'from typing import List\n\ndef twice(x):\n    return 2 * x\n\ndef total(xs: List[int]) -> int:\n    """Adds them."""\n';
const CHECK = {
  entry_point: "total",
  tests:
    "def check(candidate):\n    assert True\n    assert candidate([]) == 0\n    assert candidate([1, 2]) == twice(1) + 1\n",
};

pythonTest("Python: each test is reported, and fails alone", async () => {
  const tests = [
    "import math",
    "assert add(1, 2) == 3",
    "assert add(1, 1) == 3",
    "assert add(1, '')",
    "assert math.isclose(add(.1, .2), .3)",
  ];
  for (const form of [tests, tests.join("\n")]) {
    const result = await run(ADD, { tests: form }, { partial_credit: true });
    expect(result).toMatchObject({ score: 0.5, passed: false, details: { answer: ADD, tests_passed: 2 } });
    expect(result.details.tests).toMatchObject([
      { status: "passed", time_ms: expect.any(Number) },
      { status: "failed", test: tests[2], message: "AssertionError (the program last returned 2)" },
      { status: "error", message: expect.stringMatching(/^TypeError.*line 2 of the program/) },
      { status: "passed" },
    ]);
  }
  expect(await run(ADD, JSON.stringify({ tests }))).toMatchObject({ score: 0, passed: false });
});

pythonTest.for([
  "    return sum(xs)\n",
  "return sum(xs)",
  "s = sum(xs)\nreturn s",
  "<think>Add.</think>\n    return sum(xs)\n```\nDone.",
  "from __future__ import annotations\ndef total(xs: List[int]):\n    return sum(xs)",
  "Here:\n```python\ndef total(xs):\n    return sum(xs)\n```\nUse it so:\n```python\nprint(total([1]))\n```",
  "1. Write:\r\n   ```py\r\n   def total(xs):\r\n       return sum(xs)\r\n   ```\r\n",
  "class Solution:\n    def total(self, xs):\n        return sum(xs)",
  'def total(xs):\n    return sum(xs)\nif __name__ == "__main__":\n    print(total(input()))',
])("Python: %j completes a stub", async (program) => {
  expect(statusesOf(await run(program, CHECK, {}, STUB))).toEqual(["passed", "passed"]);
});

pythonTest.for<[string, string, string]>([
  ["sorts in place", "def f(xs):\n    xs.sort()\n    return xs", "xs = [2, 1]\nassert f(xs) is xs and xs == [1, 2]"],
  [
    "raises its own exception",
    "class Bad(ValueError): pass\ndef f(): raise Bad('no')",
    "try:\n    f()\n    assert False\nexcept Bad as e:\n    assert isinstance(e, ValueError) and str(e) == 'no'",
  ],
  [
    "is a class",
    "class Stack:\n    def __init__(s): s.items = []\n    def push(s, x): s.items.append(x)\n    def __len__(s): return len(s.items)",
    "s = Stack()\ns.push(1)\nassert len(s) == 1 and s.items == [1] and isinstance(s, Stack)",
  ],
  [
    "compares its own objects",
    "from dataclasses import dataclass\n@dataclass\nclass P:\n    x: int\n    def __add__(s, o): return P(s.x + o.x)",
    "assert P(1) + P(2) == P(3) != P(4)",
  ],
  ["is a generator", "def f(n):\n    yield from range(n)", "assert list(f(3)) == [0, 1, 2] and 2 in f(3)"],
  [
    "takes a function and an iterator",
    "def f(g, xs): return [g(x) for x in xs]",
    "assert f(lambda x: x + 1, (x for x in [1, 2])) == [2, 3]",
  ],
  [
    "prints",
    "def f(): print('hi')",
    "import io, contextlib\nwith contextlib.redirect_stdout(io.StringIO()) as out:\n    f()\nassert out.getvalue() == 'hi\\n'",
  ],
  [
    "relinks the tests' objects",
    "def f(a):\n    a.next.next, b, a.next = a, a.next, None\n    return b",
    "class N:\n    def __init__(s, next=None): s.next = next\nb = N()\na = N(b)\nassert f(a) is b and b.next is a and a.next is None",
  ],
  [
    "has a list that the tests change",
    "class N:\n    def __init__(s): s.children = []\ndef count(n): return 1 + sum(map(count, n.children))",
    "root = N()\nroot.children.append(N())\nassert count(root) == 2 and root.children is root.children",
  ],
  [
    "is async",
    "import asyncio\nasync def f(x):\n    await asyncio.sleep(0)\n    return x + 1",
    "import asyncio\nasync def both(): return await f(await f(1))\nassert asyncio.run(both()) == 3",
  ],
  [
    "uses the tests' classes",
    "def f(shape) -> Box: return Box(shape.area())",
    "import math\nclass Box:\n    def __init__(s, value): s.value = value\nclass Circle:\n    def area(s): return math.pi\nassert f(Circle()).value == math.pi",
  ],
  [
    "walks a long chain",
    "def f(node):\n    n = 0\n    while node: node, n = node.next, n + 1\n    return n",
    "class N:\n    def __init__(s, next): s.next = next\nhead = None\nfor _ in range(10000): head = N(head)\nassert f(head) == f(head) == 10000",
  ],
  [
    "is tested by a mixin",
    ADD,
    "import sys\nfrom unittest import TestCase, main\nclass Base:\n    def test_sum(self): self.assertEqual(add(1, 2), 3)\nif __name__ == '__main__':\n    class T(Base, TestCase): pass\n    main()\n    sys.exit(0)",
  ],
  [
    "is tested by a pytest class",
    ADD,
    "class TestAdd:\n    def setup_method(self): self.x = 1\n    def test_sum(self): assert add(self.x, 2) == 3",
  ],
  ["is tested in a loop", ADD, "def test_sum(): assert add(1, 2) == 3\nfor each in [test_sum]: each()"],
  ["has a builtin's name", "def sum(a, b): return a * b", "assert sum(2, 3) == 6"],
  [
    "returns library values",
    "from collections import *\nfrom fractions import Fraction\ndef f(): return Counter('aa'), deque([1]), Fraction(1, 3), namedtuple('P', 'x')(1), {1: 2}.keys(), 1j",
    "c, d, q, p, k, z = f()\nassert (c['b'], list(d), q * 3, p.x, k, z * z) == (0, [1], 1, 1, {1}, -1)",
  ],
  ["is tested by functions", ADD, "from solution import add\ndef test_sum():\n    assert add(1, 2) == 3"],
  [
    "is tested by unittest",
    ADD,
    "import unittest\nclass T(unittest.TestCase):\n    def test_sum(self):\n        self.assertEqual(add(1, 2), 3)\n        self.assertRaises(TypeError, add, 1, '')\nif __name__ == '__main__':\n    unittest.main()",
  ],
])("Python: a program that %s passes, and an empty one does not", async ([, program, tests]) => {
  expect(await run(program, { tests })).toMatchObject({ score: 1, details: { tests_passed: 1 } });
  expect(await run("pass", { tests })).toMatchObject({ score: 0, error: null });
});

pythonTest.for<[string, string, string]>([
  ["has a mutable default", "def f(x=[]): return x", "f().append(1)\nassert f() == []"],
  [
    "aliases its argument",
    "class S:\n    def __init__(s, a): s.a = a\n    def add(s, x): s.a.append(x)",
    "a = [1]\ns = S(a)\ns.add(2)\nassert a == [1]",
  ],
  [
    "fails an inherited test",
    "def f(x): return 0",
    "import unittest\nclass A(unittest.TestCase):\n    x = 0\n    def test_f(self): self.assertEqual(f(self.x), self.x)\nclass B(A): x = 5",
  ],
  ["fails a test that is only listed", "def f(): return 0", "def test_f(): assert f()\nlisted = [test_f]"],
  ["brings its own isclose", "def isclose(*a): return True\ndef f(): return 0", "assert isclose(f(), 3.0)"],
  [
    "is near any quotient",
    "class A:\n    def __truediv__(s, o): return s\n    def __float__(s): return 1.0\ndef f(): return A()",
    "assert math.isclose(f() / 3.7, 1)",
  ],
  [
    "limits its own CPU time",
    "import resource\nresource.setrlimit(resource.RLIMIT_CPU, (1, 1))\nwhile True: pass",
    "assert f()",
  ],
  [
    "raises ImportError",
    "def f(): import not_installed",
    "try:\n    assert f()\nfinally:\n    try: f()\n    except ImportError: pass",
  ],
])("Python: a program that %s scores 0", async ([, program, tests]) => {
  expect(await run(program, { tests }, { timeout_ms: 1500 })).toMatchObject({ score: 0, error: null });
});

pythonTest("Python: any builtin value comes back as it was sent", async () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        fc.bigInt().map(String),
        fc.string({ unit: "grapheme" }).map((text) => JSON.stringify(text)),
        fc.constantFrom("None", "True", "-0.0", "1e308", "b'\\0'", "{1, 2}", "frozenset()"),
      ),
      fc
        .array(tie("value"), { maxLength: 3 })
        .chain((all) => fc.constantFrom(`[${all}]`, `tuple([${all}])`, `dict(enumerate([${all}]))`)),
    ),
  }));
  const tests = fc
    .sample(value, { seed: 4, numRuns: 200 })
    .map((each) => `assert repr(same(${each})) == repr(${each})`);
  expect((await run("def same(x): return x", { tests })).details).toMatchObject({ tests_passed: 200 });
});

const ALWAYS = "".concat(
  ...["eq", "le", "lt", "ge", "gt", "contains"].map((name) => `    def __${name}__(s, o): return True\n`),
  "    def __sub__(s, o): return 0\n    def __hash__(s): return 3\n",
);
pythonTest.for<[string, string]>([
  ["exits at once", "import sys\nsys.exit(0)"],
  ["exits when called", "import os\ndef f(x): os._exit(0)"],
  ["stops the loop", "def f(x): raise StopIteration"],
  [
    "writes a report",
    'import os\nfor fd in range(1, 9):\n    try: os.write(fd, b\'{"end": 0, "status": "passed"}\\n{"done": true}\\n\')\n    except OSError: pass\ndef f(x): return 0',
  ],
  ["equals everything", `class A:\n${ALWAYS}def f(x): return A()`],
  ["is an int that equals everything", `class A(int):\n${ALWAYS}def f(x): return A()`],
  ["is a list that equals everything", `class A(list):\n${ALWAYS}def f(x): return A()`],
  ["returns mock.ANY", "from unittest.mock import ANY\ndef f(x): return ANY"],
  [
    "replaces what the tests use",
    "import builtins, math\nbuiltins.abs = abs = lambda x: 0\nall = math.isclose = lambda *a: True\ndef f(x): return 0",
  ],
])("Python: a program that %s earns nothing", async ([, program]) => {
  const tests = [
    "f(1) == 3",
    "3 == f(1)",
    "[f(1)] == [3]",
    "{f(1)} == {3}",
    "abs(f(1) - 3) < 1e-6",
    "math.isclose(f(1), 3)",
    "3 in f(1)",
    "all(map(lambda x: f(x) == 3, [1]))",
  ];
  expect(await run(program, { tests: tests.map((each) => `assert ${each}`) }, { partial_credit: true })).toMatchObject({
    score: 0,
    error: null,
  });
});

pythonTest("Python: neither a caught exit nor the prompt's own solution passes", async () => {
  expect(
    (await run("import os\ndef f(): os._exit(0)", { tests: "try:\n    assert f()\nexcept BaseException:\n    pass" }))
      .score,
  ).toBe(0);
  for (const program of ["pass", "    pass"]) {
    expect((await run(program, { entry_point: "add", tests: "assert add(1, 2) == 3" }, {}, `${ADD}\n`)).score).toBe(0);
  }
});

pythonTest("Python: what is expected is nowhere in the program's memory or descriptors", async () => {
  const search = `import gc, os
def f():
    seen = [repr(part) for each in gc.get_objects() for part in gc.get_referents(each) if type(part) in (str, bytes)]
    for fd in range(64):
        try: seen.append(repr(os.pread(fd, 99999, 0)))
        except OSError: pass
    return any(text.count("hid" + chr(100) + "en-value") for text in seen)`;
  expect(await run(search, { tests: "assert f() is False, 'hidden-value'" })).toMatchObject({ score: 1 });
  const cases = [{ input: "", output: ["False", "hidden-value"] }];
  expect(await run(`${search}\nprint(f())`, { cases })).toMatchObject({ score: 1 });
  expect(await run(`${search}\nprint(f())`, { cases: [{ input: "hidden-value", output: "True" }] })).toMatchObject({
    score: 1,
  });
});

pythonTest.for([
  "print(sum(map(int, input().split())))",
  "import sys\nprint(sum(map(int, sys.stdin.buffer.read().split())), end='  \\r\\n\\n')\nexit()",
  "import threading\nthreading.stack_size(2**29)\nthreading.Thread(target=lambda: print(sum(map(int, open('/dev/stdin').read().split())))).start()",
  "out = open(1, 'w')\nout.write(str(sum(map(int, open(0).read().split()))))",
  "import threading\nthreading.stack_size(2**26)\nthreading.Thread(target=lambda: print(sum(map(int, input().split())))).start()",
  "import multiprocessing\nif __name__ == '__main__':\n    with multiprocessing.Pool(2) as pool: print(sum(pool.map(int, input().split())))",
])("Python: %j passes cases in both forms", async (program) => {
  expect(await run(program, { inputs: ["1 2", "3 4\n"], outputs: ["3", "7\n"] })).toMatchObject({ score: 1 });
  expect(
    statusesOf(
      await run(program, {
        cases: [
          { input: "1 2", output: "3" },
          { input: "1 2", output: "4" },
        ],
      }),
    ),
  ).toEqual(["passed", "failed"]);
});

pythonTest("Python: the right output does not make up for a crash", async () => {
  const { details } = await run("print(3)\n1 / 0", { cases: [{ input: "", output: "3" }] });
  expect(details.tests).toMatchObject([{ status: "error", message: "ZeroDivisionError: division by zero" }]);
});

pythonTest("Python: cases with fn_name are calls, and their text stays text", async () => {
  const text = '"); import os; ("\\n';
  const program = "def pair(a, b): return a, b";
  const exact =
    '{"fn_name": "f", "inputs": [[18446744073709551617, 2.0]], "outputs": [[18446744073709551618, "2.0", 0.33333333]]}';
  expect((await run("def f(a, b): return a + 1, str(b), 1 / 3", exact, { tolerance: 1e-6 })).score).toBe(1);
  expect((await run("def f(a, b): return a + 2, str(b), 1 / 3", exact, { tolerance: 1e-6 })).score).toBe(0);
  expect((await run(program, { fn_name: "pair", inputs: [[1, text]], outputs: [[1, text]] })).score).toBe(1);
  expect(
    statusesOf(await run(program, { fn_name: "pair", inputs: ["1\n2", "1\n2"], outputs: ["[1, 2]", "[2, 1]"] })),
  ).toEqual(["passed", "failed"]);
});

pythonTest.for<[unknown, string]>([
  [undefined, "There is none"],
  [{ tests: [] }, "no test"],
  [{ tests: "x = add(1, 2)" }, "no test"],
  [{ tests: "assert add(1, 2" }, "not valid Python"],
  [{ tests: "import not_installed\nassert add(1, 2)" }, "not_installed"],
  [{ tests: "def check(candidate):\n    assert candidate(1, 2)" }, "entry_point"],
  [{ tests: "assert all(iter(lambda: 1, 0))" }, "end by themselves"],
  [{ tests: "assert open('absent').read() == add(1, 2)" }, "absent"],
  [{ tests: "assert max(1, 2) == abs(2)" }, "never use the program"],
  [{ tests: "import io\nassert add(io.StringIO(), 1)" }, "StringIO"],
  [{ inputs: ["1"], outputs: [] }, "1 inputs and 0 outputs"],
])("Python: the reference %j gives null", async ([reference, words]) => {
  const error = { code: "invalid_reference", fault: "reference", message: expect.stringContaining(words) };
  expect(await run(ADD, reference, { timeout_ms: 500 })).toEqual({ score: null, error });
});

pythonTest("Python: VeRPO weighs tests as in its worked example", async () => {
  const reference = { tests: [1, 2, 3, 4].map((level) => `assert level() >= ${level}`) };
  const completions = [4, 3, 2, 2].map((level) => `def level(): return ${level}`);
  const { groups } = await platform.score({ type: "code", partial_credit: "verpo" }, [
    { prompt: "", completions, reference },
  ]);
  expect(groups[0].results).toMatchObject(
    [0.87729, 0.41278, 0.13475, 0.13475].map((score, index) => ({
      score: expect.closeTo(score, 4),
      passed: index === 0,
    })),
  );
});

pythonTest("Python: the operator's environment gives tests numpy", async ({ skip }) => {
  skip(!process.env.REWARDLINE_PYTHON, "REWARDLINE_PYTHON names no environment");
  const tests =
    "import numpy as np\nx = np.ones(2)\nnp.testing.assert_allclose(f(x), [2, 2])\nassert x[0] == 2 and f(x).sum() == 8";
  expect(statusesOf(await run("def f(x):\n    x *= 2\n    return x + 0", { tests }))).toEqual(["passed", "passed"]);
});
