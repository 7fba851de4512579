import { TOOLRL_LOWEST } from "../../../shared/schemas/verifiers/tool-calls.ts";
import { startsInReasoning } from "../answer.ts";
import { type Answer, excerpt, lowestScoreOf, type Prepare, type Task } from "../verifier.ts";
import { type Attempt, type Call, callsIn, MAX_CALLS, parametersOf, type Vocabulary } from "./calls.ts";
import { allowedValues, EXACT, isRightCall } from "./compare.ts";
import { slcaScore, toolrlCorrectness, toolrlLayout } from "./graded.ts";
import { findProblems, MAX_PROBLEMS, type Problem } from "./problems.ts";
import { readExpectedCalls, withAllowedValues } from "./reference.ts";
import { findCalls } from "./text-forms.ts";

const MAX_SHOWN_CALLS = 50;
const UNREADABLE_CALL: Problem = {
  kind: "unreadable_call",
  message: "A call cannot be read. It must be valid JSON, or Python whose arguments are named literals.",
};

export const prepare: Prepare<"tool_calls"> = (options, task) => {
  const parameters = parametersOf(task.tools);
  const expected = readExpectedCalls(task.reference, parameters);
  const wanted = options.match === "allowed" ? expected.map(withAllowedValues) : expected;
  const comparison = options.match === "allowed" ? allowedValues(options.strict_strings) : EXACT;
  const names = new Set([...parameters.keys(), ...wanted.map(({ name }) => name)]);
  const vocabulary = { parameters, isKnown: (name: string) => names.has(name) };
  return {
    check({ turns }) {
      const attempts = attemptsOf(turns, vocabulary);
      if (!attempts) {
        const details = { answer: null, reason: `There are more than ${MAX_CALLS} calls.` };
        return { score: lowestScoreOf(options), passed: false, details };
      }
      const calls = attempts.filter((call) => call !== undefined);
      const unreadable = attempts.length - calls.length;
      const problems = [
        ...Array<Problem>(unreadable).fill(UNREADABLE_CALL),
        ...findProblems(wanted, calls, comparison, options.ordered),
      ].slice(0, MAX_PROBLEMS);
      const passed = problems.length === 0;
      const details = {
        answer: calls.length > 0 ? calls.slice(0, MAX_SHOWN_CALLS).map(shownCall) : null,
        ...(!passed && { reason: problems[0]?.message }),
        problems,
      };
      if (options.match === "slca") {
        const { score, terms } = slcaScore(wanted, calls, unreadable);
        return { score, passed, details: { ...details, terms } };
      }
      if (options.match !== "toolrl") return { score: Number(passed), passed, details };
      const correctness = unreadable > 0 ? TOOLRL_LOWEST : toolrlCorrectness(wanted, calls);
      const format = Number(hasToolrlFormat(turns, task, wanted));
      const score = correctness + (options.format_reward ? format : 0);
      return { score, passed, details: { ...details, correctness, format } };
    },
  };
};

/** Undefined when there are too many. */
function attemptsOf(turns: Answer["turns"], vocabulary: Vocabulary): Attempt[] | undefined {
  const found = turns.map(({ content, tool_calls }) => ({
    listed: callsIn(tool_calls ?? []),
    ...findCalls(content, vocabulary),
  }));
  const total = found.reduce((sum, each) => sum + each.listed.length + each.marked.length + each.unmarked.length, 0);
  if (total > MAX_CALLS) return undefined;
  // Some servers leave a parsed call in the text too, and a model may quote a call that it makes.
  const without = (known: Attempt[], attempts: Attempt[]): Attempt[] =>
    attempts.filter((call) => !call || !known.some((other) => other && isRightCall(other, call, EXACT)));
  const certain = found.flatMap(({ listed, marked }) => [...listed, ...marked]);
  return found.flatMap(({ listed, marked, unmarked }) => [
    ...without(listed, marked),
    ...without(certain, unmarked),
    ...listed,
  ]);
}

/** Every turn is well laid out, and together they have the parts that the reference has. */
function hasToolrlFormat(turns: Answer["turns"], { prompt, reference }: Task, wanted: Call[]): boolean {
  const isOpen = startsInReasoning(prompt);
  const layouts = turns.map(({ written }, index) =>
    toolrlLayout(isOpen && index === 0 ? `<think>${written}` : written),
  );
  const hasResponse = layouts.some((layout) => layout?.hasResponse);
  // A list of calls says nothing of a response.
  const wantsResponse = typeof reference === "string" ? toolrlLayout(reference)?.hasResponse : undefined;
  return (
    !layouts.includes(undefined) &&
    layouts.some((layout) => layout?.hasCalls) === wanted.length > 0 &&
    hasResponse === (wantsResponse ?? hasResponse)
  );
}

function shownCall(call: Call): { name: string; arguments: string } {
  return { name: excerpt(call.name, 100), arguments: excerpt(JSON.stringify(call.arguments)) };
}
