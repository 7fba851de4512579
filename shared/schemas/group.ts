import { z } from "zod";

const anyObject = z.record(z.string(), z.unknown());

const partSchema = z
  .looseObject({ type: z.string(), text: z.string().nullish() })
  .meta({ id: "ContentPart", description: "A part of a message's content. Models read parts of the type `text`." });

export const messageSchema = z
  .looseObject({
    role: z.string().describe("`system`, `developer`, `user`, `assistant`, `tool`, `function` or `ipython`."),
    content: z.union([z.string(), z.array(partSchema)]).nullish(),
    tool_calls: z.array(anyObject).nullish(),
  })
  .meta({ id: "Message", description: "An OpenAI-style message. Other fields are passed on to the chat template." });

const completionObjectSchema = z
  .strictObject({
    text: z.string().nullish(),
    messages: z.array(messageSchema).nullish(),
    steps: z
      .array(z.string())
      .nullish()
      .describe("A model that scores steps gives each a score. Any other reads them joined by blank lines."),
    token_count: z.int().nonnegative().nullish().describe("The length in the policy's tokens."),
    finish_reason: z.string().nullish(),
    metadata: anyObject.nullish(),
  })
  .refine(({ text, messages, steps }) => [text, messages, steps].filter((form) => form != null).length === 1, {
    error: "give exactly one of text, messages and steps",
  })
  .meta({ id: "CompletionObject", description: "Has exactly one of `text`, `messages` and `steps`." });

export const completionSchema = z.union([z.string(), z.array(messageSchema), completionObjectSchema]);

export const groupIdSchema = z.union([z.string(), z.number()]);

export const groupSchema = z
  .strictObject({
    id: groupIdSchema.nullish().describe("Returned with the group's results."),
    prompt: z
      .union([z.string(), z.array(messageSchema)])
      .describe("A string is one user turn. Empty when each completion is a whole conversation."),
    completions: z.array(completionSchema).min(1).describe("A string is one assistant turn."),
    reference: z.unknown().optional().describe("What a verifier checks against. Each type has its own form."),
    tools: z.array(anyObject).nullish().describe("Tool definitions, passed to the chat template."),
    metadata: anyObject.nullish(),
  })
  .meta({ id: "Group", description: "One prompt with its completions." });

export type Message = z.infer<typeof messageSchema>;
export type Completion = z.infer<typeof completionSchema>;
export type Group = z.infer<typeof groupSchema>;

export function countCompletions(groups: Pick<Group, "completions">[]): number {
  return groups.reduce((sum, group) => sum + group.completions.length, 0);
}
