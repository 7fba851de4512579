const paragraphs = (...texts: string[]): string => texts.join("\n\n");
const tagged = (tag: string, placeholder: string): string => `<${tag}>\n{{ ${placeholder} }}\n</${tag}>`;

/** What a group shares comes first, to be cached. */
export const VERIFIER_TEMPLATES: ReadonlyMap<string, string> = new Map([
  [
    "answer",
    paragraphs(
      "Compare a response with the reference answer to a question. Only its final answer counts, in any equivalent form.",
      tagged("question", "prompt"),
      tagged("reference", "reference"),
      tagged("response", "completion"),
      "Does the response's final answer agree with the reference? Reply with Yes or No.",
    ),
  ],
  [
    "solution",
    paragraphs(
      "Check a response to a question.",
      tagged("question", "prompt"),
      tagged("response", "completion"),
      "Is the response correct? Reply with Yes or No.",
    ),
  ],
  [
    "sql",
    paragraphs(
      "Check a SQL query that was written to answer a question about a database.",
      tagged("schema", "reference.schema"),
      tagged("question", "prompt"),
      `This query is known to be right:\n${tagged("reference", "reference.query?")}`,
      tagged("query", "completion"),
      "Does the last query return what the question asks for? Reply with Yes or No.",
    ),
  ],
  [
    "agent",
    paragraphs(
      "Review an agent's work. Its trajectory has one message a line, as JSON. Go by what it did, not by what it claims.",
      `It had these tools:\n${tagged("tools", "tools?")}`,
      `The expected outcome:\n${tagged("reference", "reference?")}`,
      tagged("trajectory", "messages"),
      "Did the agent complete the task? Reply with Yes or No.",
    ),
  ],
]);
