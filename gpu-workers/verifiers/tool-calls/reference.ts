import { readReasoning } from "../../../shared/conversation/reasoning.ts";
import { jsonIn } from "../../../shared/json.ts";
import { brokenReference, excerpt } from "../verifier.ts";
import { type Attempt, type Call, callsIn, isFields, MAX_CALLS, Untyped, type Vocabulary } from "./calls.ts";
import { wholeLiteral } from "./literals.ts";
import { findCalls } from "./text-forms.ts";

const REMEDY = "Give [{name, arguments}] or a text form of it, or [] when no call is right.";

export function readExpectedCalls(reference: unknown, parameters: Vocabulary["parameters"]): Call[] {
  if (reference == null) throw brokenReference(`There is no reference. ${REMEDY}`);
  const attempts = attemptsIn(reference, { parameters, isKnown: () => true });
  if (attempts.length > MAX_CALLS) {
    throw brokenReference(`The reference has more than ${MAX_CALLS} calls. Score the task in parts.`);
  }
  return attempts.map((call, index) => {
    if (call) return call;
    throw brokenReference(`The reference's call at index ${index} cannot be read. ${REMEDY}`);
  });
}

function attemptsIn(value: unknown, vocabulary: Vocabulary): Attempt[] {
  if (Array.isArray(value)) return value.flatMap((entry) => attemptsIn(entry, vocabulary));
  if (isFields(value) && typeof value.role === "string") return attemptsInMessage(value, vocabulary);
  if (typeof value !== "string") return callsIn(value);
  // Python's tools also write a list into a text column by its repr.
  const parsed = jsonIn(value) ?? wholeLiteral(value);
  if (typeof parsed === "object" && parsed !== null) return attemptsIn(parsed, vocabulary);
  const { outside } = readReasoning(value, false);
  const { marked, unmarked } = findCalls(outside, vocabulary);
  if (marked.length > 0) return marked;
  // ToolRL writes a response where no call is right. Any other text with no call is likely a mistake.
  if (unmarked.length > 0 || outside.includes("<response>")) return unmarked;
  throw brokenReference(`The reference's text has no call in it. ${REMEDY}`);
}

function attemptsInMessage(message: Record<string, unknown>, vocabulary: Vocabulary): Attempt[] {
  if (message.role !== "assistant") return [];
  const listed = callsIn([message.tool_calls ?? [], message.function_call ?? []]);
  if (listed.length > 0 || typeof message.content !== "string") return listed;
  const { outside } = readReasoning(message.content, false);
  const { marked, unmarked } = findCalls(outside, { ...vocabulary, isKnown: () => false });
  return marked.length > 0 ? marked : unmarked;
}

/** A reference meant for `exact` must not be taken for lists of allowed values. */
export function withAllowedValues({ name, arguments: given }: Call): Call {
  const entries = Object.entries(given).map(([argument, written]) => {
    const values = written instanceof Untyped ? written.literal : written;
    if (Array.isArray(values) && values.length > 0) return [argument, values];
    const [shownArgument, shownName] = [argument, name].map((text) => JSON.stringify(excerpt(text, 100)));
    throw brokenReference(
      `With match "allowed", the argument ${shownArgument} of ${shownName} must list its values, as in ["C", ""]. List them, or use match "exact".`,
    );
  });
  return { name, arguments: Object.fromEntries(entries) };
}
