/** What the playground's fields hold. */
export interface Draft {
  scorer: string;
  advantage: string;
  prompt: string;
  completions: string[];
  reference: string;
  isReferenceJson: boolean;
  /** A whole group, in place of the prompt, the completions and the reference. */
  json: string | undefined;
}

const json = (value: unknown): string => JSON.stringify(value, null, 2);

const BLANK: Draft = {
  ...{ scorer: "", advantage: "", prompt: "", completions: ["", ""] },
  ...{ reference: "", isReferenceJson: false, json: undefined },
};

const callOf = (city: string): object => ({
  role: "assistant",
  tool_calls: [{ type: "function", function: { name: "get_weather", arguments: JSON.stringify({ city }) } }],
});

export const FIRST_EXAMPLE = "Math";

export const EXAMPLES = {
  Math: {
    ...BLANK,
    scorer: "math",
    advantage: "grpo",
    prompt: "What is 3/4 - 1/4?",
    completions: ["Three quarters less one quarter is $\\boxed{2/4}$.", "Subtracting the tops gives $\\boxed{2}$."],
    reference: "\\frac{1}{2}",
  },
  Recipe: {
    ...BLANK,
    scorer: `{ "type": "recipe",
  "components": { "correct": "math", "boxed": { "type": "text", "match": "contains" } },
  "references": { "correct": "answer", "boxed": "marker" },
  "formula": "0.9 * correct + 0.1 * boxed" }`,
    prompt: "What is 17 * 3? Put the answer in a box.",
    completions: ["17 * 3 = \\boxed{51}", "The answer is 51.", "17 * 3 = \\boxed{41}"],
    reference: JSON.stringify({ answer: "51", marker: "boxed" }),
    isReferenceJson: true,
  },
  // No process reward model comes with the platform, so the scorer is left to the user.
  "Steps, for a process reward model": {
    ...BLANK,
    prompt: "Compute (4 + 3) * 6 - 9 + 5.",
    completions: [
      "4 + 3 = 7\n\n7 * 6 = 42\n\n42 - 9 = 33\n\n33 + 5 = 38",
      "4 + 3 = 7\n\n7 * 6 = 48\n\n48 - 9 = 39\n\n39 + 5 = 44",
    ],
  },
  "Tool calls": {
    ...BLANK,
    scorer: "tool_calls",
    json: json({
      prompt: [{ role: "user", content: "Do I need an umbrella in Lisbon?" }],
      completions: [[callOf("Lisbon")], [callOf("London")]],
      reference: [{ name: "get_weather", arguments: { city: "Lisbon" } }],
    }),
  },
  Blank: BLANK,
} satisfies Record<string, Draft>;
