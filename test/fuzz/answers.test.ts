// The pool would hide a crash behind a second try, and a hang behind its deadline, so these run without it.
import fc from "fast-check";
import { expect, test } from "vitest";
import { ratingChoices, readVerdict } from "../../gpu-workers/endpoints/verdicts.ts";
import { answerOf } from "../../gpu-workers/verifiers/answer.ts";
import { VERIFIERS } from "../../gpu-workers/verifiers/pool/table.ts";
import { ResultError } from "../../shared/errors.ts";
import { type VerifierScorer, withDefaults } from "../../shared/schemas/verifiers/table.ts";
import { editedText, jsonEdits, textOf, withJsonEdits, words } from "./inputs.ts";
import { fuzz, PATIENTLY, unlessRefused } from "./runs.ts";

const JSON_PIECES = words('{ } [ ] : , " \' \\ \\u12 null True 1e999 -0 "name" "arguments" ``` ```json');
const MATH =
  String.raw`42 ; \frac{1}{2} ; 2\sqrt{3} ; (1, 2] ; \{1,2\} ; x^2+1 ; y=2x ; 1<x\le 3 ; 3+4i ; 12\% ; 5\text{ cm} ; (B) ; 0.\overline{3} ; 101_2 ; \begin{pmatrix}1&2\\3&4\end{pmatrix} ; \sum_{k=1}^{4} k ; 3:45 pm`.split(
    " ; ",
  );
const CALL = '{"name": "add", "arguments": {"a": 1, "b": [2.5, "x"]}}';
const TABLE = "CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 'x'), (2.5, NULL);";

/** For each verifier: its options, good references and answers, and the pieces of its language. */
const LANGUAGES = {
  math: {
    options: [{}, { strict: true }, { vote: true }],
    references: MATH,
    answers: MATH.flatMap((each) => [`\\boxed{${each}}`, `The answer is $${each}$.`]),
    pieces: words(
      String.raw`\boxed{ \frac \sqrt \text{ \left( \right) \pm \infty \pi \cup \log \sin \binom \cdot \circ \\ { } ( ) [ ] $ ^ _ ! | & , . = < + - / % 0 1 9 1e9 x i ² ½ or and million #### Answer: <answer> </answer>`,
    ),
  },
  tool_calls: {
    options: ["exact", "allowed", "toolrl", "slca"].map((match) => ({ match })),
    references: [[JSON.parse(CALL)], [{ name: "add", arguments: { a: [1, ""] } }], "[add(a=1)]"],
    answers: [
      ...[`<tool_call>${CALL}</tool_call>`, `[TOOL_CALLS][${CALL}]`, "[add(a=1, b=(2.5, 'x'))]"],
      ...["<function=add><parameter=a>1</parameter></function>", 'Action: add\nAction Input: {"a": 1}'],
      '<|channel|>commentary to=functions.add<|message|>{"a": 1}<|call|>',
    ],
    pieces: [
      ...JSON_PIECES,
      ...words("<tool_call> </tool_call> <|python_tag|> <function= add( ( ) = ** ''' \\x 0x <think>"),
    ],
  },
  text: {
    options: ["exact", "contains", "regex", "f1"].map((match) => ({ match })),
    references: ["Paris", ["The Hague", "Den Haag"], "^P(a|ä)r+is$"],
    answers: ["Paris", "The answer is: **the Hague**."],
    pieces: words("Paris the ( ) [ ] { } * + ? | \\ ^ $ (?= \\1 . <answer> </answer> \\boxed{ ß ﬁ"),
  },
  json_schema: {
    options: [{}, { strict: true }],
    references: [
      {
        type: "object",
        required: ["a"],
        properties: { a: { items: { multipleOf: 0.5 }, uniqueItems: true }, b: { pattern: "^x", enum: ["x"] } },
      },
    ],
    answers: ['{"a": [1, 2.5], "b": "x"}', 'Here:\n```json\n{"a": []}\n```'],
    pieces: JSON_PIECES,
  },
  instructions: {
    options: [{ mode: "strict" }, { mode: "loose" }],
    references: [
      ["length_constraints:number_sentences", { num_sentences: 2, relation: "at least" }],
      ["length_constraints:nth_paragraph_first_word", { num_paragraphs: 2, nth_paragraph: 1, first_word: "one" }],
      ["keywords:frequency", { keyword: "one", frequency: 1, relation: "at least" }],
      ["detectable_format:multiple_sections", { section_spliter: "Section", num_sections: 1 }],
      ["detectable_format:number_highlighted_sections", { num_highlights: 1 }],
      ["detectable_format:title", {}],
      ["language:response_language", { language: "en" }],
    ].map(([id, kwargs]) => ({ instruction_id_list: [id], kwargs: [kwargs] })),
    answers: ["<<Title>>\nSection 1\nOne *thing*, said Dr. Who.\n\nAnd another."],
    pieces: words("<< >> * ** *** . ... ? ! [ ] - Section 1 one Dr. U.S. P.S. 。"),
  },
  sql: {
    options: [{}, { partial_credit: true }, { vote: true }],
    references: [{ schema: TABLE, query: "SELECT a, b FROM t ORDER BY a" }],
    answers: ["SELECT a, b FROM t ORDER BY a;", "Use this:\n```sql\nWITH u AS (SELECT * FROM t) SELECT * FROM u\n```"],
    pieces: words("SELECT FROM ORDER BY LIMIT UNION t a * , ; ( ) ' \" ` [ ] -- /* */ ``` ```sql <sql> </sql> 1 x'"),
  },
};

test.for(Object.keys(LANGUAGES))(
  "%s gives a verdict on any answer, or refuses the reference",
  PATIENTLY,
  async (type) => {
    const { options, references, answers, pieces } = LANGUAGES[type];
    const { prepare } = await VERIFIERS[type]();
    const good = fc.constantFrom(...references);
    const texts = references.map((each) => (typeof each === "string" ? each : JSON.stringify(each)));
    const damaged = fc.tuple(good, jsonEdits).map(([reference, edits]) => withJsonEdits(reference, edits));
    const inputs = fc.record({
      given: fc.constantFrom<object>(...options),
      reference: fc.oneof(good, good, good, damaged, editedText(texts, pieces)),
      completion: fc.oneof(editedText(answers, pieces), editedText(answers, pieces), textOf(pieces)),
    });
    const host = { python: "", account: "", renewDeadline() {} };
    let passed = 0;
    await fuzz(inputs, 500, ({ given, reference, completion }) =>
      unlessRefused(ResultError, () => {
        const answer = answerOf("", completion);
        const judge = async (checker) => {
          const found = answer && (await checker.check(answer));
          if (found && "score" in found) expect(found.score).toSatisfy(Number.isFinite);
          if (found?.passed) passed++;
        };
        const checker = prepare(withDefaults({ type, ...given } as VerifierScorer), { prompt: "", reference }, host);
        // Only what runs before the first await can be stopped if it hangs.
        return checker instanceof Promise ? checker.then(judge) : judge(checker);
      }),
    );
    expect(passed).toBeGreaterThan(0);
  },
);

test("a judge's reply gives a rating on the scale, or a problem", PATIENTLY, () => {
  const pieces = [...JSON_PIECES, ...words("Verdict k7 : ** 0 3 11 4.5 / - [[ ]] <think> </think> Rating")];
  const replies = editedText(["Good.\nVerdict k7: 4", '{"reason": "Good.", "verdict": 4}'], pieces);
  return fuzz(fc.oneof(replies, textOf(pieces)), 2000, (reply) => {
    const reading = readVerdict(reply, ratingChoices(1, 5), "k7", () => "The answer.");
    expect("problem" in reading || (reading.value >= 1 && reading.value <= 5)).toBe(true);
  });
});
