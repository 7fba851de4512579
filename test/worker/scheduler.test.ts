import fc from "fast-check";
import { expect, test } from "vitest";
import { RESIDENT_PAST_TOKENS, sequenceBytes } from "../../gpu-workers/engine/model.ts";
import { Scheduler } from "../../gpu-workers/engine/scheduler.ts";

// The scheduler drives a stand-in for the inference processes, whose logit is a hash of the tokens that it was shown.
function hashesOf(tokens: number[]) {
  const hashes: number[] = [];
  for (const token of tokens) hashes.push(((hashes.at(-1) ?? 0) * 31 + token + 1) % 1_000_003);
  return hashes;
}
const MODELS = ["a", "b"].map((name) => ({
  name,
  isCausal: true,
  residentBytes: 5000,
  tokenBytes: 1,
  stretchBytes: 4,
}));

const piece = fc.tuple(fc.nat(2), fc.constantFrom(1, 3, 40, 450)).map(([token, count]) => Array(count).fill(token));
const tokens = fc.array(piece, { minLength: 1, maxLength: 4 }).map((pieces) => pieces.flat());
const event = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.record({
      model: fc.constantFrom(...MODELS),
      account: fc.constantFrom("x", "y", "z"),
      // Every so many tokens are read, about one of two tokens.
      stride: fc.constantFrom(1, 90, Infinity),
      about: fc.nat(1),
      sequences: fc.array(tokens, { minLength: 1, maxLength: 5 }),
    }),
  },
  { weight: 6, arbitrary: fc.constant("step") },
  fc.constantFrom("cancel", "crash"),
);

function simulate(events, memoryBytes: number, cacheBytes: number) {
  const scheduler = new Scheduler({ memoryBytes, cacheBytes });
  const processes = new Map<unknown, Map<number, { account: string; tokens: number[] }>>();
  const waiting = new Set();

  function finish(task) {
    expect(waiting.delete(task)).toBe(true);
    const hashes = hashesOf([...task.tokens]);
    expect(`${task.logits}`).toBe(`${task.reads.map((read, index) => [hashes[read], ...task.asked[index]])}`);
  }
  function execute({ model, segments, stretches }) {
    const blocks = processes.get(model);
    return segments.map(({ past, tokens, reads, asked, block }, index) => {
      const { account } = stretches[index].task.job;
      const seen = past.flatMap((range) => {
        expect(blocks.get(range.block).account).toBe(account);
        return blocks.get(range.block).tokens.slice(range.start, range.end);
      });
      blocks.set(block, { account, tokens: [...tokens] });
      const hashes = hashesOf([...seen, ...tokens]);
      return reads.map((read, at) => [hashes[seen.length + read], ...asked[at]]);
    });
  }
  function step() {
    const { finished, unload, releases, load, run } = scheduler.next();
    finished.forEach(finish);
    for (const [model, { blocks }] of releases) {
      for (const { block, rows } of blocks) processes.get(model).get(block).tokens.length = rows;
    }
    for (const model of unload) processes.delete(model);
    for (const model of load) processes.set(model, new Map());
    const output = run && execute(run);
    const cached = [...processes.values()].flatMap((blocks) => [...blocks.values()]);
    const pastBytes = (run?.pastCapacity ?? RESIDENT_PAST_TOKENS) - RESIDENT_PAST_TOKENS;
    const bytes = 5000 * processes.size + pastBytes + cached.reduce((sum, block) => sum + block.tokens.length, 0);
    expect(bytes).toBeLessThanOrEqual(memoryBytes);
    if (run) scheduler.charge(run, 300);
    if (run) scheduler.complete(run, output).forEach(finish);
    for (const model of load) scheduler.loaded(model, 100);
    return cached.reduce((sum, block) => sum + block.tokens.length, 0);
  }

  for (const each of events) {
    const [oldest] = waiting;
    if (each === "step") step();
    else if (each === "cancel") {
      if (waiting.delete(oldest)) scheduler.withdraw(oldest);
    } else if (each === "crash") {
      if (processes.delete(MODELS[0])) scheduler.lost(MODELS[0]);
    } else {
      const job = { model: each.model, account: each.account, tasks: [], queuedTokens: 0 };
      job.tasks = each.sequences.map((sequence) => {
        const reads = [...sequence.keys()].filter((at) => (sequence.length - 1 - at) % each.stride === 0);
        return {
          ...{ job, tokens: Int32Array.from(sequence), types: new Int32Array(sequence.length) },
          ...{ reads, asked: reads.map(() => [each.about]), promptKey: `${sequence[0]}` },
          ...{ logits: [], computedTokens: 0, crashes: 0 },
        };
      });
      for (const task of job.tasks) waiting.add(task);
      scheduler.submit(job);
    }
  }
  for (let steps = 0; waiting.size > 0; steps++) {
    expect(steps, "work is stuck").toBeLessThan(2000);
    step();
  }
  expect(step()).toBeLessThanOrEqual(cacheBytes);
}

test("every task ends with its own tokens' logits, within the budgets, whatever is cancelled or crashes", () => {
  const oneModel = 5000 + sequenceBytes(MODELS[0], 4 * 450);
  const budgets = fc.tuple(fc.constantFrom(oneModel, 11_000, 100_000), fc.constantFrom(0, 500, 100_000));
  const property = fc.property(fc.array(event, { maxLength: 40, size: "max" }), budgets, (events, [memory, cache]) =>
    simulate(events, memory, cache),
  );
  fc.assert(property, { seed: 7, numRuns: 300, endOnFailure: true });
});
