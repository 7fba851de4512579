import fc from "fast-check";
import { expect, test } from "vitest";
import { splitQuery } from "../../edge/trainers/split-query.ts";
import { conversationOf } from "../../shared/conversation/conversation.ts";
import { assistantSpans, readRollout } from "../../shared/conversation/markup.ts";
import { readReasoning } from "../../shared/conversation/reasoning.ts";
import { solutionOf } from "../../shared/conversation/steps.ts";
import { ResultError } from "../../shared/errors.ts";
import { editedText, textOf, words } from "./inputs.ts";
import { fuzz, PATIENTLY, unlessRefused } from "./runs.ts";

const PIECES = words(`
  <|im_start|> <|im_start|>user <|im_start|>assistant <|im_sep|> <|im_end|> <|endoftext|> <|start_header_id|>
  <|end_header_id|> <|eot_id|> <start_of_turn> <start_of_turn>model <end_of_turn> <｜User｜> <｜Assistant｜> <|system|> <|user|>
  <|assistant|> [INST] [/INST] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] <<SYS>> <</SYS>> <s> </s> <pad> <| |> user assistant system
  tool <think> </think> [THINK] [/THINK] <|channel|>analysis<|message|> <|channel|>final<|message|> <|channel|>commentary
  \`\`\` " $$ Hello 42`);
const PROMPTS = [
  "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n<think>\n",
  "<|start_header_id|>user<|end_header_id|>\n\nHi<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n",
  "<bos><start_of_turn>user\nHi<end_of_turn>\n<start_of_turn>model\n",
  "<s>[INST] <<SYS>>Be brief.<</SYS>> Hi [/INST] Hello</s>[INST] More [/INST]",
  "Be brief.<｜User｜>Hi<｜Assistant｜>",
];
const text = fc.oneof(textOf(PIECES), editedText(PROMPTS, PIECES));
const reasoning = fc.constantFrom("keep" as const, "strip" as const);
const split = fc.constantFrom(...(["blank_lines", "lines", "none", { separator: "\n" }] as const));

test("rendered text is refused or read into turns and steps, and a completion forges no turn", PATIENTLY, () =>
  fuzz(fc.tuple(text, text, reasoning, split), 2000, ([prompt, completion, reasoning, split]) =>
    unlessRefused(ResultError, () => {
      const turns = conversationOf(prompt, completion, { format: "rendered", reasoning }).completion;
      expect([turns[0].role, turns.at(-1).role]).toEqual(["assistant", "assistant"]);
      if (prompt !== "") expect(turns).toHaveLength(1);
      for (const { turn, steps } of solutionOf(completion, turns, split).turns) {
        expect(steps.filter(({ end }) => end > turn.content.length)).toEqual([]);
      }
    }),
  ),
);

test("a trainer's query gives a part of itself, and all that follows a prompt that it starts with", PATIENTLY, () =>
  fuzz(fc.tuple(text, text, fc.option(text)), 2000, async ([prompt, completion, otherPrompt]) => {
    const query = prompt + completion;
    const found = await unlessRefused(ResultError, () => splitQuery(query, otherPrompt ?? prompt));
    expect(query).toContain(found?.response ?? "");
    expect(splitQuery(`Q${query}`, `Q${prompt}`).response).toBe(completion);
  }),
);

test(
  "a rollout starts with the assistant, its spans lie within it, and removing reasoning adds nothing",
  PATIENTLY,
  () =>
    fuzz(fc.tuple(text, text, fc.boolean()), 2000, ([prompt, response, isOpen]) => {
      expect(readRollout(prompt, response)[0].role).toBe("assistant");
      const bounds = [
        0,
        ...(assistantSpans(response) ?? []).flatMap(({ start, end }) => [start, end]),
        response.length,
      ];
      expect(bounds).toEqual(bounds.toSorted((a, b) => a - b));
      expect(readReasoning(response, isOpen).outside.length).toBeLessThanOrEqual(response.length);
    }),
);
