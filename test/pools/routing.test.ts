import fc from "fast-check";
import { expect, test } from "vitest";
import { addToPools } from "../../cli/commands/pool-argument.ts";
import { traceOf } from "../../shared/log.ts";
import { parseModelName } from "../../shared/model-name.ts";
import { openingOf, poolOf, ranked, workerPoolsSchema } from "../../shared/worker-pools.ts";
import type { Call } from "../../shared/worker-protocol.ts";

const workersOf = (count: number) => Array.from({ length: count }, (_, index) => ({ url: `http://w:808${index}` }));

test("when a worker leaves, the others keep their order for every key", () => {
  const property = fc.property(fc.string(), fc.integer({ min: 2, max: 9 }), fc.nat(), (key, count, leaving) => {
    const workers = workersOf(count);
    const stays = (worker) => worker !== workers[leaving % count];
    expect(ranked(workers.filter(stays).reverse(), key)).toEqual(ranked(workers, key).filter(stays));
  });
  fc.assert(property, { seed: 1 });
});

test.for([2, 3, 8])("prompts that differ in a digit spread evenly over %i workers", (count) => {
  const workers = workersOf(count);
  const homes = Array.from({ length: 8000 }, (_, index) => ranked(workers, `What is ${index}?`)[0]);
  for (const worker of workers) {
    // Over three standard deviations of a fair draw.
    expect(Math.abs(homes.filter((home) => home === worker).length - 8000 / count)).toBeLessThan(150);
  }
});

test("a conversation keeps its key as it grows, in whatever form it comes", () => {
  const asked = { role: "user", content: [{ type: "text", text: "Why?" }] };
  const longer = [asked, { role: "assistant", content: "So." }, { role: "user", content: "And?" }];
  const groups = [
    ...["Why?", [asked], longer].map((prompt) => ({ prompt, completions: ["Yes."] })),
    ...[longer, { messages: longer }].map((whole) => ({ prompt: "", completions: [whole] })),
  ];
  expect(groups.map(openingOf)).toEqual(Array(5).fill("Why?"));
  const briefed = (content) =>
    openingOf({
      prompt: [
        { role: "system", content: "Be brief." },
        { role: "user", content },
      ],
      completions: [],
    });
  expect(briefed("One")).not.toBe(briefed("Two"));
});

test("a model goes to the most specific pool that names it", () => {
  const pools = { models: ["any"], verifiers: ["checks"], "a/b": ["own"], "a/b@v2": ["second"], "/m/c": ["folder"] };
  const poolFor = (name) => poolOf({ type: "resolve", source: parseModelName(name, "") } as Call, pools)?.[0];
  const names = ["a/b", "a/b@v1", "a/b@v2", "/m/c/", "a/c", "verifiers", "constructor"];
  expect(names.map(poolFor)).toEqual(["own", "own", "second", "folder", "any", "any", "any"]);
  expect(poolOf({ type: "verify" } as Call, pools)).toEqual(["checks"]);
});

test("mistakes in pools are refused", () => {
  for (const pools of [{ model: ["http://a"] }, { models: [] }, { models: "http://a" }, { models: ["a:8080"] }]) {
    expect(workerPoolsSchema.safeParse(pools).success).toBe(false);
  }
  expect(() => addToPools("model=http://a")).toThrow('"models"');
  expect(() => addToPools("http://me:secret@a")).toThrow("no password");
  expect(addToPools("http://b/", addToPools("models=http://a"))).toEqual({
    models: ["http://a", "http://b"],
    verifiers: ["http://b"],
  });
});

test("the trace of an error leaves out its message", () => {
  const trace = traceOf(new SyntaxError("Unexpected confidential\n    at confidential"));
  expect(trace).toMatchObject({ error: "SyntaxError", stack: expect.stringContaining("routing.test.ts") });
  expect(JSON.stringify(trace)).not.toContain("confidential");
});
