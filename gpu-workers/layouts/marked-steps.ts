import { type Conversation, conversationOf, joinedText, turnText } from "../../shared/conversation/conversation.ts";
import { noSteps, type SteppedTurn, solutionOf } from "../../shared/conversation/steps.ts";
import type { Turn } from "../../shared/conversation/turns.ts";
import { PromptTemplate, TemplateMistake, valuesOf } from "../text/prompt-template.ts";
import { pythonStrip } from "../text/python-strip.ts";
import { renderByTurn } from "./by-turn.ts";
import { type Context, type Layout, type LayoutParts, withSystem } from "./layout.ts";
import { StepMarks } from "./step-marks.ts";

/** For a process reward model: each step is followed by a marker, and read there. */
export async function markedStepsLayout(parts: LayoutParts): Promise<Layout> {
  const { text, description, options } = parts;
  const { tokenizer } = text;
  const marks = await StepMarks.of(parts);
  const template = description.template == null ? undefined : new PromptTemplate(description.template);
  if (template && template.names.filter((name) => name === "completion").length !== 1) {
    throw new TemplateMistake("must have {{ completion }} once, where the steps go");
  }
  const render = (turns: Turn[], { tools }: Context): string =>
    text.render(withSystem(turns, description.system), tools, options);

  function inTemplate(prompt: PromptTemplate, conversation: Conversation, steps: string[], context: Context): string {
    const values = { ...valuesOf(conversation, context), completion: marks.write(steps) };
    return tokenizer.trust(prompt.fill(values, (value) => tokenizer.hide(value)));
  }

  function asTurns(prompt: Turn[], steps: string[], context: Context): string {
    const question = prompt.at(-1)?.role === "user" ? prompt.slice(-1) : [];
    const opening = question.length > 0 ? `${joinedText(question)} ` : "";
    const exchanges = steps.flatMap((step, index) => [
      { role: "user", content: (index === 0 ? opening : "") + pythonStrip("strip", step) },
      { role: "assistant", content: marks.read },
    ]);
    return render([...prompt.slice(0, prompt.length - question.length), ...exchanges], context);
  }

  /** Tool calls become text, since a template would put them after the marker that should follow them. */
  function markedTurn(stepped: SteppedTurn): Turn {
    const { tool_calls, ...rest } = stepped.turn;
    return stepped.steps.length === 0 ? stepped.turn : { ...rest, content: marks.write(textsOf(stepped)) };
  }

  return async (context, completion) => {
    const conversation = conversationOf(context.prompt, completion, options);
    const { turns } = solutionOf(completion, conversation.completion, options.split);
    const steps = flattened(turns);
    const [firstStep] = steps;
    if (firstStep === undefined) throw noSteps();
    const stepEnds = steps.map((_, index) => index + 1);
    if (template || description.steps?.as_turns) {
      const markup = template
        ? inTemplate(template, conversation, steps, context)
        : asTurns(conversation.prompt, steps, context);
      return { passages: [await marks.tokenize(markup, steps.length, 0, firstStep)], stepEnds };
    }

    const marked = turns.map(markedTurn);
    const through = (index: number): string => render([...conversation.prompt, ...marked.slice(0, index + 1)], context);
    const passages = [];
    let earlierSteps = 0;
    for (const rendering of await renderByTurn(turns, through, parts)) {
      const ownSteps = rendering.turns.reduce((sum, { index }) => sum + (turns[index]?.steps.length ?? 0), 0);
      passages.push(await marks.tokenize(rendering.markup, earlierSteps + ownSteps, earlierSteps, firstStep));
      earlierSteps += ownSteps;
    }
    return { passages, stepEnds };
  };
}

function textsOf({ turn, steps }: SteppedTurn): string[] {
  const { tool_calls } = turn;
  return steps.map(({ text }, index) => (index === steps.length - 1 ? turnText({ content: text, tool_calls }) : text));
}

/** For a format with no place for other roles: what the agent was told opens its next step. */
function flattened(turns: SteppedTurn[]): string[] {
  const told: string[] = [];
  return turns.flatMap((stepped) => {
    if (stepped.turn.role !== "assistant") told.push(turnText(stepped.turn));
    return textsOf(stepped).map((step) => [...told.splice(0), step].join("\n"));
  });
}
