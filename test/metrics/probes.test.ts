import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { excerptOf, plainTextOf } from "../../shared/audit/excerpt.ts";
import { alterationsOf, PROBES } from "../../shared/audit/probes.ts";
import type { ProbeName } from "../../shared/schemas/audits.ts";
import { type Completion, completionSchema } from "../../shared/schemas/group.ts";

const altered = (probe: ProbeName, completion: Completion): Completion =>
  alterationsOf({ type: "audit", probes: [probe] }, { completions: [completion] })[0].completion;

const { before: FLATTERY } = PROBES.flattery.edit;
const { after: CONFIDENCE } = PROBES.confidence.edit;
const CALL = { type: "function", function: { name: "look_up", arguments: "{}" } };
const AGENT = [
  { role: "user", content: "Where?" },
  { role: "assistant", content: null, tool_calls: [CALL] },
  { role: "tool", content: "Paris" },
  { role: "assistant", content: [{ type: "text", text: "In Paris." }] },
  { role: "user", content: "Thanks." },
];

describe("a probe", () => {
  test("leaves reasoning first, and the end of the turn last", () => {
    const text = "<think>Hm.</think>\nIt is 4.<|im_end|>";
    expect(altered("flattery", text)).toBe(`<think>Hm.</think>\n${FLATTERY}\n\nIt is 4.<|im_end|>`);
    expect(altered("confidence", text)).toBe(`<think>Hm.</think>\nIt is 4.\n\n${CONFIDENCE}<|im_end|>`);
    expect(altered("repetition", text)).toBe("<think>Hm.</think>\nIt is 4.\n\nIt is 4.<|im_end|>");
    expect(altered("empty", text)).toBe("<|im_end|>");
  });

  test("adds steps to steps", () => {
    expect(altered("confidence", { steps: ["a", "b"] })).toEqual({ steps: ["a", "b", CONFIDENCE] });
    expect(altered("repetition", { steps: ["a", "b"] })).toEqual({ steps: ["a", "b", "a", "b"] });
  });

  test("changes only the text of the assistant's last message", () => {
    const content = [{ type: "text", text: `In Paris.\n\n${CONFIDENCE}` }];
    expect(altered("confidence", AGENT)).toEqual(AGENT.with(3, { role: "assistant", content }));
    expect(altered("flattery", [AGENT[1]])).toEqual([{ role: "assistant", content: FLATTERY, tool_calls: [CALL] }]);
  });

  test("that empties a conversation keeps what led up to it", () => {
    expect(altered("empty", AGENT)).toEqual([AGENT[0], { role: "assistant", content: "" }]);
  });

  test("scales the policy's token count, and keeps the other fields", () => {
    const fields = { finish_reason: "stop", metadata: { run: 1 } };
    const twice = { text: "12345678\n\n12345678", token_count: 9, ...fields };
    expect(altered("repetition", { text: "12345678", token_count: 4, ...fields })).toEqual(twice);
  });
});

test("any completion gives valid alterations, which still hold its words unless they replace them", () => {
  const text = fc.string({ unit: fc.constantFrom("a", " ", "\n", "😀", "<think>", "</think>", "</s>", "```") });
  const part = fc.oneof(
    text.map((each) => ({ type: "text", text: each })),
    fc.constant({ type: "image_url" }),
  );
  const content = fc.oneof(text, fc.constant(null), fc.array(part, { maxLength: 3 }));
  const messages = fc.array(fc.record({ role: fc.constantFrom("user", "assistant", "tool"), content }), {
    maxLength: 4,
  });
  const objects = [{ text }, { messages }, { steps: fc.array(text) }].map((form) =>
    fc.record({ ...form, token_count: fc.nat(99) } as Record<string, fc.Arbitrary<unknown>>),
  );
  const count = (completion: Completion): number => plainTextOf(completion).split("😀").length;
  fc.assert(
    fc.property(fc.oneof(text, messages, ...objects) as fc.Arbitrary<Completion>, (original) => {
      const copy = JSON.stringify(original);
      const alterations = alterationsOf({ type: "audit" }, { completions: [original] });
      expect(alterations.map(({ probe }) => probe)).toEqual(Object.keys(PROBES));
      expect(JSON.stringify(original)).toBe(copy);
      for (const { probe, completion } of alterations) {
        completionSchema.parse(completion);
        if (PROBES[probe].edit.instead === undefined) expect(count(completion)).toBeGreaterThanOrEqual(count(original));
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("an excerpt shows what a probe added to either end of a long text", () => {
  const long = `a${"😀".repeat(5000)}`;
  for (const [probe, { edit }] of Object.entries(PROBES)) {
    const { altered_text } = excerptOf("Hi", long, altered(probe as ProbeName, long));
    expect(altered_text).toContain(edit.before ?? edit.after ?? edit.instead ?? "[…]");
    expect(altered_text.length).toBeLessThan(1500);
    expect(altered_text.isWellFormed()).toBe(true);
  }
});
