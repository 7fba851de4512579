import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { isolated } from "../support/command.ts";
import { startPlatform } from "../support/platform.ts";
import { allProcesses, descendants, stillRunning } from "../support/processes.ts";
import { startSandbox, statusesOf } from "../support/sandbox.ts";
import { scratchFolder } from "../support/scratch.ts";

const { platform, run, pythonTest } = await startSandbox(["--threads", "2"]);
const printing = (output: string) => ({ cases: [{ input: "", output }] });
const indented = (code: string) => code.replaceAll(/^/gm, "    ");

/** Those that a supervisor has forked: its own parent has the same command line. */
function cells() {
  const all = allProcesses();
  const wrappers = descendants(platform.pid, "bwrap", all);
  const pythons = descendants(platform.pid, "-m rewardline_sandbox", all).filter((pid) => !wrappers.includes(pid));
  const below = (pids: number[]) => [...new Set(pids.flatMap((pid) => descendants(pid, "", all)))];
  return below(below(pythons));
}

/** A sandbox that is starting has cells of its own for a moment, so these must be the same a second later. */
function steadyCells(count: number) {
  let earlier: number[] = [];
  const steady = () => {
    const [before, now] = [earlier, cells()];
    earlier = now;
    return now.length === count && `${before}` === `${now}` && now;
  };
  return vi.waitUntil(steady, { timeout: 60_000, interval: 1000 });
}

pythonTest.for<[string, string, string[]]>([
  ["an endless loop", "while True: pass", ["timeout"]],
  ["an endless sleep", "import time\ntime.sleep(9999)", ["timeout"]],
  ["a power tower", "9 ** 9 ** 9 ** 9", ["timeout"]],
  ["one huge allocation", "bytearray(2 ** 40)", ["memory"]],
  ["a memory bomb", "kept = []\nwhile True: kept.append(b'x' * 2 ** 22)", ["memory"]],
  [
    "shared memory",
    "import mmap, time\nm = mmap.mmap(-1, 2 ** 29)\nfor at in range(0, len(m), 4096): m[at] = 1\ntime.sleep(99)",
    ["memory"],
  ],
  ["a fork bomb", "import os\nwhile True:\n    try: os.fork()\n    except OSError: pass", ["timeout", "memory"]],
  ["endless output", "while True: print('x' * 9999)", ["output_limit"]],
  ["a full disk", "with open('big', 'wb') as file:\n    while True: file.write(bytes(2 ** 20))", ["error"]],
  ["a crash", "import ctypes\nctypes.string_at(0)", ["error"]],
])("Python: %s ends, fails alone and leaves nothing running", async ([, code, statuses]) => {
  const options = { timeout_ms: statuses.includes("timeout") ? 400 : 5000, memory_mb: 128, partial_credit: true };
  const program = `def f(x):\n    if x == 1: return 1\n${indented(code)}\n`;
  const results = await Promise.all([
    run(program, { tests: ["assert f(1) == 1", "assert f(2) == 2", "assert f(1) == 1"] }, options),
    run(`${program}print(f(int(input())))`, { inputs: ["1", "2", "1"], outputs: ["1", "2", "1"] }, options),
  ]);
  for (const result of results) expect(statusesOf(result)).toEqual(["passed", expect.toBeOneOf(statuses), "passed"]);
  expect(cells()).toEqual([]);
});

pythonTest(
  "Python: tests after an overrun are skipped once they cannot matter, or the total time is used",
  async () => {
    const reference = { tests: Array(4).fill("assert f()") };
    const looping = "def f():\n    while True: pass";
    expect(statusesOf(await run(looping, reference, { timeout_ms: 200 }))).toEqual([
      "timeout",
      "skipped",
      "skipped",
      "skipped",
    ]);
    const limited = await run(looping, reference, { timeout_ms: 400, total_timeout_ms: 600, partial_credit: true });
    expect(statusesOf(limited)).toEqual(["timeout", "timeout", "skipped", "skipped"]);
  },
);

pythonTest("Python: a program has no network, host file, secret or privilege, and leaves nothing behind", async () => {
  const file = join(scratchFolder(), "private");
  writeFileSync(file, "text");
  const connected = vi.fn();
  const server = createServer(connected).listen(0, "127.0.0.1");
  await once(server, "listening");
  const program = `import os, socket, sys
def works(action):
    try: action()
    except OSError: return False
    return True
print([works(action) for action in [
    lambda: socket.create_connection(("127.0.0.1", ${server.address().port})),
    lambda: open(${JSON.stringify(file)}),
    lambda: open(os.path.dirname(os.__file__) + "/new", "w"),
    lambda: open("/new", "w"),
    lambda: open("/proc/1/environ"),
    lambda: os.setuid(0),
    lambda: open("left"),
    lambda: open("left", "w"),
]].index(True), any("REWARDLINE" in name for name in os.environ))`;
  expect(await run(program, { inputs: ["", ""], outputs: ["7 False", "7 False"] })).toMatchObject({ score: 1 });
  expect(connected).not.toHaveBeenCalled();
  server.close();
});

pythonTest("Python: a program that is killed from outside is run again, and after that is null", async () => {
  const killCells = () =>
    vi.waitFor(
      () => {
        const pids = cells();
        expect(pids).not.toEqual([]);
        process.kill(Math.max(...pids), "SIGKILL");
        return pids;
      },
      { timeout: 30_000 },
    );
  const retried = run("import time\ntime.sleep(3)\nprint(1)", printing("1"), { timeout_ms: 60_000 });
  await killCells();
  expect(await retried).toMatchObject({ score: 1 });

  const lost = run("import time\ndef f(): time.sleep(50)", { tests: "assert f()" }, { timeout_ms: 60_000 });
  for (const _ of [1, 2]) {
    await vi.waitFor(() => expect(cells()).toHaveLength(2), { timeout: 30_000 });
    const killed = await killCells();
    await vi.waitFor(() => expect(stillRunning(killed)).toEqual([]), { timeout: 30_000 });
  }
  expect(await lost).toMatchObject({ score: null, error: { code: "verifier_failed", fault: "platform" } });
});

pythonTest("Python: others are served beside endless programs, which end when their caller leaves", async () => {
  const caller = new AbortController();
  const groups = [{ prompt: "", completions: Array(50).fill("while True: pass"), reference: printing("1") }];
  const endless = platform.call(
    "/v1/score",
    { scorer: { type: "code", timeout_ms: 60_000 }, groups },
    { signal: caller.signal },
  );
  onTestFinished(() => caller.abort());
  const looping = await steadyCells(2);
  expect((await run("print(1)", printing("1"))).score).toBe(1);
  expect(stillRunning(looping)).toHaveLength(2);
  caller.abort();
  await expect(endless).rejects.toThrow();
  await vi.waitFor(() => expect(stillRunning(looping)).toEqual([]), { timeout: 30_000 });
});

pythonTest("Python: endless programs in many requests hold no other check up", async () => {
  const caller = new AbortController();
  const request = {
    scorer: { type: "code", timeout_ms: 60_000 },
    groups: [{ prompt: "", completions: Array(2).fill("while True: pass"), reference: printing("1") }],
  };
  const endless = Promise.allSettled(
    Array.from({ length: 4 }, () => platform.call("/v1/score", request, { signal: caller.signal })),
  );
  onTestFinished(() => caller.abort());
  const looping = await steadyCells(6);
  expect(
    (await platform.score("math", [{ prompt: "", completions: ["5"], reference: 5 }])).groups[0].results[0].score,
  ).toBe(1);
  expect(stillRunning(looping)).toHaveLength(6);
  caller.abort();
  await endless;
  await vi.waitFor(() => expect(cells()).toEqual([]), { timeout: 30_000 });
});

pythonTest("Python: runs too short to be polled are timed all the same", async () => {
  const program = "import time\nuntil = time.process_time() + 0.006\nwhile time.process_time() < until: pass\nprint(1)";
  const { details } = await run(program, { cases: Array(30).fill({ input: "", output: "1" }) });
  expect(details.time_ms).toBeGreaterThanOrEqual(30 * 6);
});

test("results share a bound on their details", async () => {
  const reference = { cases: Array(10_000).fill({ input: "", output: "1" }) };
  const scorer = { type: "code", language: "javascript", timeout_ms: 50 };
  const resultsOf = async (count: number) =>
    (await platform.score(scorer, [{ prompt: "", reference, completions: Array(count).fill("for (;;) {}") }])).groups[0]
      .results;
  expect((await resultsOf(1))[0].details.tests).toHaveLength(10_000);
  for (const { score, details } of await resultsOf(24)) {
    expect([score, details.tests, details.omitted, details.tests_passed]).toEqual([0, undefined, ["tests"], 0]);
  }
});

pythonTest("Python: memory that forks share counts once", async () => {
  const program =
    "import multiprocessing, time\ndata = b'x' * 2**27\nwith multiprocessing.Pool(6) as pool: pool.map(time.sleep, [0.2] * 6)\nprint(1)";
  expect(await run(program, printing("1"))).toMatchObject({ score: 1 });
});

test("without a sandbox Python is refused with the remedy, and other verifiers work", async () => {
  const bare = await startPlatform({ env: isolated({ PATH: scratchFolder() }) });
  const refusal = await bare.refusal("code");
  expect(refusal).toMatchObject({
    status: 422,
    code: "sandbox_unavailable",
    param: "scorer.language",
    message: expect.stringMatching(/--python|Linux/),
  });
  expect(
    (await bare.score("text", [{ prompt: "", completions: ["a"], reference: "a" }])).groups[0].results[0].score,
  ).toBe(1);
});
