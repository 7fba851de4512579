import { Template } from "@huggingface/jinja";
import type { Turn } from "../../shared/conversation/turns.ts";
import { messageOf, ResultError } from "../../shared/errors.ts";
import type { Group } from "../../shared/schemas/group.ts";
import { sha256 } from "../checkpoint/digest.ts";
import { unsupported } from "../checkpoint/refusal.ts";
import { boundedRange, renderWithin } from "./bounded-render.ts";
import { pythonStrip, rewriteStrips, STRIP_VARIABLE } from "./python-strip.ts";

// A score must not depend on the day. This is the date that Llama 3's templates fall back on.
const FIXED_DATE = { Y: "2024", y: "24", m: "07", d: "26", b: "Jul", B: "July", a: "Fri", A: "Friday" };
const DATE_FIELDS = new Map(Object.entries({ ...FIXED_DATE, H: "00", M: "00", S: "00", "%": "%" }));

const MAX_SOURCE_CHARACTERS = 2 ** 18;
/** Far more than a template needs, so that only one that would not end meets them. */
const LIMITS_MS = { plainExchange: 2000, conversation: 30_000 };

function formatFixedDate(format: string): string {
  return format.replace(/%(.)/g, (field, letter: string) => DATE_FIELDS.get(letter) ?? field);
}

function compile(source: string): Template {
  if (source.length > MAX_SOURCE_CHARACTERS) throw new Error(`it has over ${MAX_SOURCE_CHARACTERS} characters`);
  // The library will not take its built-in names as variables, but a template can rebind them.
  // Python's Jinja also reads every line ending as a line feed.
  const rebound = "{% set strftime_now = format_fixed_date %}{% set range = bounded_range %}";
  const template = new Template(`${rebound}\n${source.replace(/\r\n?/g, "\n")}`);
  rewriteStrips(template.parsed);
  return template;
}

/** What follows the messages: the opening of the assistant's answer, or of one with no reasoning first. */
export type Ending = "answer" | "direct answer";

export class ChatTemplate {
  readonly hash: string;
  /** What it makes of one user turn and one assistant turn. */
  readonly plainChat: string;
  /** The space that it writes between the opening of an answer and its text, if any. */
  readonly answerGap: string;
  readonly #default: Template;
  readonly #toolUse: Template | undefined;
  readonly #namedTokens: Record<string, string>;
  #limitMs = LIMITS_MS.plainExchange;

  constructor(source: string, toolUseSource: string | undefined, namedTokens: Record<string, string>) {
    this.hash = sha256(source + (toolUseSource ?? "")).slice(0, 16);
    this.#namedTokens = namedTokens;
    const exchange = ["user", "assistant"].map((role) => ({ role, content: "text" }));
    try {
      this.#default = compile(source);
      this.#toolUse = toolUseSource === undefined ? undefined : compile(toolUseSource);
      this.#refuseDropped(exchange, undefined);
      this.plainChat = this.#render(exchange, undefined);
      const opening = this.#render(exchange.slice(0, 1), undefined, "answer");
      this.answerGap = this.plainChat.startsWith(`${opening} text`) ? " " : "";
    } catch (error) {
      throw unsupported(`its chat template fails on a plain exchange (${messageOf(error)})`);
    }
    this.#limitMs = LIMITS_MS.conversation;
  }

  render(turns: Turn[], tools: Group["tools"], ending?: Ending): string {
    const [first, second] = turns;
    const isPlain = turns.length <= 2 && first?.role === "user" && !second?.tool_calls && !tools?.length;
    if (!isPlain) this.#refuseDropped(turns, tools);
    return this.#render(turns, tools, ending);
  }

  #render(messages: Turn[], tools: Group["tools"], ending?: Ending): string {
    const hasTools = !!tools?.length;
    const template = (hasTools && this.#toolUse) || this.#default;
    const variables = {
      ...this.#namedTokens,
      messages,
      tools: hasTools ? tools : null,
      documents: null,
      add_generation_prompt: ending !== undefined,
      ...(ending === "direct answer" && { enable_thinking: false }),
      date_string: formatFixedDate("%d %b %Y"),
      format_fixed_date: formatFixedDate,
      [STRIP_VARIABLE]: pythonStrip,
      bounded_range: boundedRange,
    };
    try {
      return renderWithin(this.#limitMs, () => template.render(variables));
    } catch (error) {
      const reason = messageOf(error).slice(0, 300);
      throw new ResultError("template_failed", `The model's chat template rejects this conversation: ${reason}`);
    }
  }

  /** Templates skip roles and fields that they do not know. Rendering marks in place of the text shows which. */
  #refuseDropped(turns: Turn[], tools: Group["tools"]): void {
    const marks = new Map<string, string>();
    const mark = (what: string): string => {
      const name = `mark${marks.size}mark`;
      marks.set(name, what);
      return name;
    };
    const marked = turns.map((turn, index) => {
      const where = `message ${index + 1} (${turn.role})`;
      const calls = turn.tool_calls?.map((call) => {
        const name = mark(`a tool call of ${where}`);
        return call.function ? { ...call, function: { ...call.function, name } } : { ...call, name };
      });
      return {
        ...turn,
        content: turn.content.trim() && mark(`the text of ${where}`),
        ...(calls && { tool_calls: calls }),
      };
    });
    for (const [found] of this.#render(marked, tools).matchAll(/mark\d+mark/g)) marks.delete(found);
    const [dropped] = marks.values();
    if (dropped) {
      const remedy = "Move it into a message that the template keeps, or use another model.";
      throw new ResultError("template_failed", `The model's chat template drops ${dropped}. ${remedy}`);
    }
  }
}
