import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { KINDS } from "../../gpu-workers/verifiers/instructions/kinds.ts";
import { startPlatform } from "../support/platform.ts";

const platform = await startPlatform();

const referenceOf = (...instructions: [string, object?][]) => ({
  instruction_id_list: instructions.map(([id]) => id),
  kwargs: instructions.map(([, kwargs]) => kwargs ?? {}),
});

async function results(reference: unknown, completions: unknown[], options = {}) {
  const scorer = { type: "instructions", ...options };
  return (await platform.score(scorer, [{ prompt: "Write.", completions, reference }])).groups[0].results;
}

async function scores(reference: unknown, completions: unknown[], options = {}) {
  return (await results(reference, completions, options)).map(({ score }) => score);
}

const ENGLISH = "this is what we think of the weather in the north of the country";
const GERMAN = "das ist was wir über das wetter im norden des landes denken";

/** A kind, its arguments, answers that follow it, and answers that do not. */
const CASES: [string, object, string[], string[]][] = [
  ["keywords:existence", { keywords: ["cat", "a.c"] }, ["CATS and a.c"], ["cat abc", "a.c"]],
  ["keywords:frequency", { keyword: "(a+)+", relation: "at least", frequency: 2 }, ["(a+)+ (A+)+"], ["aaa aaa (a+)+"]],
  ["keywords:forbidden_words", { forbidden_words: ["cat", "C++"] }, ["cats, écat, C"], ["A Cat.", "in c++ too"]],
  ["keywords:letter_frequency", { letter: "E", let_relation: "less than", let_frequency: 2 }, ["One"], ["Eel"]],
  ["keywords:letter_frequency", { letter: "#", let_relation: "at least", let_frequency: 2 }, ["#a #b"], ["#a"]],
  ["language:response_language", { language: "de" }, [GERMAN], [ENGLISH, "1234 ..."]],
  ["length_constraints:number_sentences", { relation: "less than", num_sentences: 2 }, ["Dr. No left."], ["Go. Run."]],
  [
    "length_constraints:number_paragraphs",
    { num_paragraphs: 2 },
    ["a\n***\nb", "***a***b***"],
    ["a\n\nb", "a *** *** b"],
  ],
  ["length_constraints:number_words", { relation: "at least", num_words: 3 }, ["it's so"], ["one - two"]],
  [
    "length_constraints:nth_paragraph_first_word",
    { num_paragraphs: 2, nth_paragraph: 2, first_word: "Elm" },
    ['a\n\n"ELM, yes"'],
    ["a\n\nElms", "a\n\nElm\n\nb", "Elm"],
  ],
  ["detectable_content:number_placeholders", { num_placeholders: 2 }, ["[a] [b]"], ["[a] [b\n]", "[[a]]"]],
  ["detectable_content:postscript", { postscript_marker: "P.S." }, ["Bye.\np. s. more"], ["PS more"]],
  ["detectable_content:postscript", { postscript_marker: "N.B." }, ["n.b. more"], ["nabs"]],
  ["detectable_format:number_bullet_lists", { num_bullets: 2 }, ["* a\n  - b\n**c**"], ["* a", "* a\n* b\n---"]],
  ["detectable_format:constrained_response", {}, ["Well. My answer is no."], ["my answer is no"]],
  ["detectable_format:number_highlighted_sections", { num_highlights: 2 }, ["*a* **b**"], ["**a** * *", "*a\nb* *"]],
  [
    "detectable_format:multiple_sections",
    { section_spliter: "Part", num_sections: 2 },
    ["Part 1 a Part2 b"],
    ["Part 1 PART 2", "Part A Part B"],
  ],
  ["detectable_format:json_format", {}, ['```JSON\n{"a": 1}\n```', "[]"], ['Here: {"a": 1}', "{'a': 1}"]],
  ["detectable_format:title", {}, ["<<A poem>>\nText"], ["<< >>", "<<a\nb>>"]],
  ["combination:two_responses", {}, ["a\n******\nb"], ["a ****** a", "a", "a******b******c"]],
  ["combination:repeat_prompt", { prompt_to_repeat: "Say hi." }, [" say HI. Hi"], ["Sure. Say hi."]],
  ["startend:end_checker", { end_phrase: "Any questions?" }, ['"So. any questions?"\n'], ["Any questions? Bye"]],
  ["startend:quotation", {}, [' "a\nb" '], ['"', "“a”", '"a".']],
  [
    "change_case:capital_word_frequency",
    { capital_relation: "at least", capital_frequency: 2 },
    ["I said NO"],
    ["WELL-KNOWN 12 Facts"],
  ],
  ["change_case:english_capital", {}, [ENGLISH.toUpperCase()], [ENGLISH, "ЭТО ПОГОДА", "123"]],
  ["change_case:english_lowercase", {}, [ENGLISH], [`${ENGLISH} I`, GERMAN, "123"]],
  ["punctuation:no_comma", {}, ["a b"], ["a, b"]],
];
const EVERY_KIND = referenceOf(...CASES.map(([id, kwargs]): [string, object] => [id, kwargs]));

test("the cases cover IFEval's 25 kinds", () => {
  expect(new Set(EVERY_KIND.instruction_id_list)).toEqual(new Set(Object.keys(KINDS)));
  expect(Object.keys(KINDS)).toHaveLength(25);
});

test.each(CASES)("%s %j", async (id, kwargs, right, wrong) => {
  const expected = [...right.map(() => 1), ...wrong.map(() => 0), 0];
  expect(await scores(referenceOf([id, kwargs]), [...right, ...wrong, " \n"])).toEqual(expected);
});

test("gives a verdict for each instruction, and their share when asked", async () => {
  const reference = referenceOf(["punctuation:no_comma"], ["detectable_format:title"]);
  const reason = "The answer has a comma.";
  const instructions = [
    { id: "punctuation:no_comma", passed: false, reason },
    { id: "detectable_format:title", passed: true },
  ];
  expect(await results(reference, ["<<a>>, b"])).toEqual([
    { score: 0, passed: false, error: null, details: { answer: "<<a>>, b", reason, instructions } },
  ]);
  expect(await scores(reference, ["<<a>>, b", "<<a>>", ""], { partial_credit: true })).toEqual([0.5, 1, 0]);
});

test("loose forgives a first line, a last line and asterisks, but is not met by what is left of nothing", async () => {
  const answers = ['Sure:\n"a"', '"a"\nEnjoy', 'Sure:\n**"a"**\nEnjoy', 'Sure:\nHere:\n"a"'];
  expect(await scores(referenceOf(["startend:quotation"]), answers)).toEqual([0, 0, 0, 0]);
  expect(await scores(referenceOf(["startend:quotation"]), answers, { mode: "loose" })).toEqual([1, 1, 1, 0]);
  expect(await scores(referenceOf(["punctuation:no_comma"]), ["a, b"], { mode: "loose" })).toEqual([0]);
});

test("reasoning is no part of the answer", async () => {
  const answers = ["<think>a, b</think>c", "<think>a</think>", "<think>a"];
  expect(await scores(referenceOf(["punctuation:no_comma"]), answers)).toEqual([1, 0, 0]);
});

describe("the reference", () => {
  test("may be a JSON string, with null for what is unused", async () => {
    const reference = {
      instruction_id_list: ["length_constraints:number_words", "punctuation:no_comma"],
      kwargs: [{ relation: "less than", num_words: 2, keyword: null }, null],
    };
    expect(await scores(JSON.stringify(reference), ["one", "one two"])).toEqual([1, 0]);
  });

  const nth = { num_paragraphs: 2, nth_paragraph: 3, first_word: "a" };
  test.each([
    [undefined, /There is none/],
    [referenceOf(), /instruction_id_list/],
    [referenceOf(["constructor"]), /"constructor" is unknown/],
    [{ instruction_id_list: ["punctuation:no_comma"], kwargs: [] }, /kwargs has 0/],
    [referenceOf(["length_constraints:number_words", { num_words: 3, relation: null }]), /relation: .* required/],
    [referenceOf(["length_constraints:number_words", { num_words: 3, relation: "at most" }]), /less than/],
    [referenceOf(["keywords:existence", { keywords: [" "] }]), /blank/],
    [referenceOf(["language:response_language", { language: "German" }]), /"de"/],
    [referenceOf(["length_constraints:nth_paragraph_first_word", nth]), /cannot exceed/],
  ])("%j is broken", async (reference, message) => {
    const [result] = await results(reference, ["a"]);
    expect(result).toMatchObject({ score: null, error: { code: "invalid_reference", fault: "reference" } });
    expect(result.error?.message).toMatch(message);
  });
});

test("any text gets a verdict, and loose passes whatever strict does", async () => {
  const pieces = fc.oneof(fc.constantFrom(...'*\n". ,[]\0A', "<<", ">>", "***"), fc.string({ unit: "binary" }));
  const texts = fc.sample(fc.string({ unit: pieces }), { seed: 1, numRuns: 200 });
  const strict = await scores(EVERY_KIND, texts, { partial_credit: true });
  const loose = await scores(EVERY_KIND, texts, { partial_credit: true, mode: "loose" });
  expect([...strict, ...loose]).not.toContain(null);
  expect(texts.filter((_, index) => Number(loose[index]) < Number(strict[index]))).toEqual([]);
});

test("long runs of one thing are checked to the end, and a longer answer is refused", async () => {
  const runs = [..."[<*\n.,aAह", "1,", "a. ", "𝐀"].map((unit) => `${unit.repeat(999_000 / unit.length)}!a`);
  for (const { details } of await results(EVERY_KIND, runs, { timeout_ms: 20_000 })) {
    expect(details?.instructions).toHaveLength(CASES.length);
  }
  const [result] = await results(referenceOf(["punctuation:no_comma"]), ["a".repeat(1_000_001)]);
  expect(result).toMatchObject({ score: 0, details: { reason: "The answer has more than 1,000,000 characters." } });
});
