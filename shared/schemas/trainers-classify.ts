import { z } from "zod";
import { messageSchema } from "./group.ts";
import { commonQueryFields } from "./trainers.ts";

export const classifyQuerySchema = z.strictObject({
  model: z.string().optional().describe("In place of the body's `model`."),
  scorer: z.string().optional().describe("The same as `model`."),
  ...commonQueryFields,
});

const idsSchema = z.array(z.int32().nonnegative());
const textsSchema = z.union([z.string(), z.array(z.string())]);

/** A field that would change the scores on vLLM or SGLang, so that ignoring it would be silently wrong. */
function unsupported(harmless?: unknown): z.ZodOptional<z.ZodUnknown> {
  const isHarmless = (value: unknown): boolean => value == null || JSON.stringify(value) === JSON.stringify(harmless);
  return z.unknown().refine(isHarmless, "this option is not supported; remove it").optional().describe("Refused.");
}

const vllmFields = {
  model: z.string().nullish().describe("A model, or a saved scorer of the type `model`."),
  input: z
    .union([z.string(), z.array(z.string()), idsSchema, z.array(idsSchema)])
    .nullish()
    .describe("Text that is rendered for the model, or token ids; one or a list."),
  messages: z.array(messageSchema).min(1).nullish().describe("One conversation, for the model's chat template."),
  add_special_tokens: z.boolean().nullish().describe("Default true with `input` and false with `messages`."),
  add_generation_prompt: z.boolean().nullish(),
  truncate_prompt_tokens: z
    .int()
    .refine((count) => count === -1 || count > 0, "expected a number above 0, or -1 for the model's limit")
    .nullish()
    .describe("Keep this many tokens, or with -1 as many as the model reads."),
  truncation_side: z.enum(["left", "right"]).nullish().describe("Where tokens are dropped. Default `left`."),
  use_activation: z.boolean().nullish().describe("Default true: a sigmoid for one label, or else a softmax."),
  activation: z.boolean().nullish().describe("An earlier name of `use_activation`."),
  softmax: z.boolean().nullish().describe("An earlier name of `use_activation`."),
  chat_template: unsupported(),
  chat_template_kwargs: unsupported({}),
  continue_final_message: unsupported(false),
  padding: unsupported("do_not_pad"),
};

const hasOne = (...forms: unknown[]): boolean => forms.filter((form) => form != null).length === 1;

export const classifyRequestSchema = z
  .object({
    ...vllmFields,
    text: textsSchema.nullish().describe("SGLang's form of `input`."),
    input_ids: z
      .union([idsSchema, z.array(idsSchema)])
      .nullish()
      .describe("SGLang's form of `input`."),
    image_data: unsupported(),
    lora_path: unsupported(),
  })
  .refine(({ input, messages, text, input_ids }) => hasOne(input, messages, text, input_ids), {
    error: "give exactly one of input, messages, text and input_ids",
  })
  .meta({ id: "ClassifyRequest" });

export const poolingRequestSchema = z
  .object({
    ...vllmFields,
    task: z.enum(["token_classify", "classify"]).nullish().describe("`classify` gives one row, not in a list."),
    encoding_format: unsupported("float"),
  })
  .refine(({ input, messages }) => hasOne(input, messages), { error: "give exactly one of input and messages" })
  .meta({ id: "PoolingRequest" });

const remarksSchema = z.object({
  truncated: z.literal(true).optional().describe("The input was cut."),
  substituted: z.string().optional().describe("The code of the error that `on_error` stood in for."),
});

const listSchema = z.object({
  id: z.string(),
  object: z.literal("list"),
  created: z.int(),
  model: z.string(),
  usage: z.object({ prompt_tokens: z.int(), completion_tokens: z.int(), total_tokens: z.int() }),
});

const sglangResultSchema = z
  .object({
    embedding: z.array(z.number()).describe("The raw logits."),
    meta_info: remarksSchema.extend({ id: z.string() }),
  })
  .meta({ id: "SglangResult" });

const classificationSchema = remarksSchema
  .extend({ index: z.int(), label: z.string().nullable(), probs: z.array(z.number()), num_classes: z.int() })
  .meta({ id: "Classification" });

export const classifyResponseSchema = z.union([
  listSchema.extend({ data: z.array(classificationSchema) }).meta({ id: "ClassifyResponse" }),
  sglangResultSchema,
  z.array(sglangResultSchema),
]);

const pooledSchema = remarksSchema
  .extend({
    index: z.int(),
    object: z.literal("pooling"),
    data: z.union([z.array(z.array(z.number())), z.array(z.number())]).describe("A row for each step tag."),
  })
  .meta({ id: "Pooled" });

export const poolingResponseSchema = listSchema.extend({ data: z.array(pooledSchema) }).meta({ id: "PoolingResponse" });

/**
 * Says that each completion is a model's whole input, made by the caller: its `text`, its `messages`, or the
 * `token_ids` in its metadata.
 */
export interface Prepared {
  /** Whether the answer has room for a row for each step. */
  allows_steps: boolean;
  add_special_tokens: boolean;
  add_generation_prompt: boolean;
  /** With the scorer's `truncate`. Undefined for the model's limit. */
  kept_tokens: number | undefined;
  truncation_side: "left" | "right";
}

export type ClassifyRequest = z.infer<typeof classifyRequestSchema>;
export type ClassifyResponse = z.infer<typeof classifyResponseSchema>;
export type PoolingRequest = z.infer<typeof poolingRequestSchema>;
export type PoolingResponse = z.infer<typeof poolingResponseSchema>;
export type Remarks = z.infer<typeof remarksSchema>;
export type VllmList = z.infer<typeof listSchema>;
