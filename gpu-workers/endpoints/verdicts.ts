import { readReasoning } from "../../shared/conversation/reasoning.ts";
import { jsonIn } from "../../shared/json.ts";
import type { ChatToken } from "./chat.ts";

/** The verdicts that a judge may give. */
export interface Choices {
  /** As the prompt describes them. */
  wording: string;
  jsonSchema: object;
  numberOf(written: string): number | undefined;
}

export interface Verdict {
  value: number;
  reason: string;
}

export type Reading = Verdict | { problem: string };

export function wordChoices(values: Record<string, number>): Choices {
  const words = Object.keys(values);
  const byWord = new Map(words.map((word) => [word.toLowerCase(), values[word]]));
  return {
    wording: `${words.slice(0, -1).join(", ")} or ${words.at(-1)}`,
    jsonSchema: { type: "string", enum: words },
    numberOf: (written) => byWord.get(written.toLowerCase()),
  };
}

export const YES_OR_NO = wordChoices({ yes: 1, no: 0 });

export function ratingChoices(low: number, high: number): Choices {
  return {
    wording: `a whole number from ${low} (worst) to ${high} (best)`,
    jsonSchema: { type: "integer", minimum: low, maximum: high },
    numberOf(written) {
      const [, rating, outOf = high] = /^(-?\d+(?:\.\d+)?)(?: ?(?:\/|out of) ?(\d+))?$/.exec(written) ?? [];
      return Number(rating) >= low && Number(rating) <= high && Number(outOf) === high ? Number(rating) : undefined;
    },
  };
}

const MAX_VERDICT_CHARACTERS = 80;
const PLAIN_LABEL = /^(?:final )?(verdict|rating|score)$/i;
const DECORATION = /[*`"#[\]{}]/g;

const undecorated = (text: string): string => text.replace(DECORATION, "").trim().replace(/[.,]$/, "");

/** Whether some part of a text, if a judge quoted it, could be read as having this label. JSON can escape letters. */
function spellsLabel(text: string, label: string): boolean {
  const bare = text
    .replace(DECORATION, "")
    .replace(/[\s.,]/g, "")
    .toLowerCase();
  return bare.includes(`${PLAIN_LABEL.exec(label)?.[1]?.toLowerCase()}:`) || bare.includes("\\u00");
}

/** What a reply states in the form `label: value`. */
interface Statement {
  label: string;
  written: string;
  reason(): string;
  /** A field of a reply that is all JSON, or the last line of any other. */
  isFinal: boolean;
}

function statementsIn(text: string): Statement[] {
  const json = jsonIn(text.replace(/^```(?:json)?|```$/g, ""));
  if (typeof json === "object" && json !== null) {
    const reason = (): string => ("reason" in json && typeof json.reason === "string" ? json.reason : "");
    return Object.entries(json).map(([label, value]) => {
      const written = typeof value === "string" || typeof value === "number" ? undecorated(`${value}`) : "";
      return { label, written, reason, isFinal: true };
    });
  }
  const lines = text.split("\n");
  return lines.flatMap((line, index) => {
    const colon = line.lastIndexOf(":");
    if (colon === -1 || line.length - colon > MAX_VERDICT_CHARACTERS) return [];
    // A verdict may follow the reason's last sentence on the same line.
    const start = line.lastIndexOf(". ", colon) + 1;
    const [label, written] = [undecorated(line.slice(start, colon)), undecorated(line.slice(colon + 1))];
    const reason = (): string => lines.with(index, line.slice(0, start)).join("\n");
    return [{ label, written, reason, isFinal: index === lines.length - 1 }];
  });
}

/**
 * A verdict counts when it carries `tag`, which nothing that is judged can contain. Since weak judges drop the tag, a
 * plain one at the reply's end counts too, unless it could be a quotation of what was judged.
 */
export function readVerdict(reply: string, choices: Choices, tag: string, judged: () => string): Reading {
  const { outside, isUnclosed } = readReasoning(reply, false);
  if (isUnclosed) return { problem: "ends inside its reasoning" };
  const statements = statementsIn(outside.trim());
  const tagLabel = new RegExp(`verdict[ _-]?${tag}$`, "i");
  const tagged = statements.filter(({ label }) => tagLabel.test(label));
  const found =
    tagged.length > 0 ? tagged : statements.filter(({ label, isFinal }) => isFinal && PLAIN_LABEL.test(label));
  const last = found.at(-1);
  if (!last) return { problem: "has no verdict" };
  const value = choices.numberOf(last.written);
  if (value === undefined) return { problem: `has a verdict that is not ${choices.wording}` };
  if (found.some(({ written }) => choices.numberOf(written) !== value)) return { problem: "has verdicts that differ" };
  if (tagged.length === 0 && spellsLabel(judged(), last.label)) {
    return { problem: "has a verdict without its code, which could be quoted from what was judged" };
  }
  return { value, reason: last.reason().trim() };
}

/** With less than this on yes and no together, the judge is saying something else. */
const MIN_ANSWER_PROBABILITY = 0.5;

const wordOf = (token: string): string => undecorated(token.replace(/^[Ġ▁]/, "")).toLowerCase();

/** P(yes) / (P(yes) + P(no)) at the first word after any reasoning, over all their spellings. */
export function readProbability(tokens: ChatToken[] | undefined, reply: string): Reading {
  if (!tokens?.length) return { problem: "has no log-probabilities. If the server gives none, set logprobs to false" };
  const whole = tokens.map(({ token }) => token).join("");
  const { outside, isUnclosed } = readReasoning(whole, false);
  if (isUnclosed) return { problem: "ends inside its reasoning. Raise max_tokens, or turn the judge's reasoning off" };
  let end = 0;
  const first = tokens.find(({ token }) => {
    end += token.length;
    return end > whole.length - outside.length && /[\p{L}\d]/u.test(token);
  });
  const others = first?.top_logprobs ?? [];
  // From the chosen token alone, the other answer would seem impossible.
  if (first && others.length < 2)
    return { problem: "has no top_logprobs. If the server gives none, set logprobs to false" };
  const candidates = !first || others.some(({ token }) => token === first.token) ? others : [first, ...others];
  // The token may be the start of "Noted", or of reasoning that the server took out of the text alone.
  const chosen = wordOf(first?.token ?? "");
  const written = /\p{L}+/u.exec(readReasoning(reply, false).outside)?.[0].toLowerCase();
  if (YES_OR_NO.numberOf(chosen) !== undefined && chosen !== written)
    return { problem: "has log-probabilities for a yes or no that is not its first word" };
  const probabilityOf = (word: string): number =>
    candidates
      .filter(({ token }) => wordOf(token) === word)
      .reduce((sum, { logprob }) => sum + Math.exp(Math.min(0, logprob ?? -Infinity)), 0);
  const [yes, no] = [probabilityOf("yes"), probabilityOf("no")];
  if (yes + no < MIN_ANSWER_PROBABILITY) return { problem: "does not start with yes or no" };
  return { value: yes / (yes + no), reason: "" };
}
