import { z } from "zod";
import { type CheckpointFiles, readJson, readText } from "../checkpoint/files.ts";
import { readSettings } from "../checkpoint/refusal.ts";
import { readDefinition } from "./tokenizer-files.ts";

const addedTokenSchema = z.object({
  content: z.string(),
  special: z.boolean().default(false),
  single_word: z.boolean().default(false),
  lstrip: z.boolean().default(false),
  rstrip: z.boolean().default(false),
  normalized: z.boolean().default(false),
});

// Only what is rewritten is declared. The tokenizers library checks the rest.
const definitionSchema = z.looseObject({
  added_tokens: z.array(addedTokenSchema.extend({ id: z.int() })).default([]),
  normalizer: z.looseObject({}).nullish(),
  model: z.looseObject({
    vocab: z.custom<Record<string, number> | [string, number][]>((vocab) => typeof vocab === "object" && !!vocab),
    merges: z.custom<(string | string[])[]>(Array.isArray).optional(),
    unk_token: z.string().nullish(),
  }),
});

const spelling = z.union([z.string(), z.object({ content: z.string() }).transform(({ content }) => content)]);
const spellings = z.union([z.array(spelling), z.record(z.string(), spelling).transform(Object.values<string>)]);
const settingsSchema = z.looseObject({
  added_tokens_decoder: z.record(z.string(), addedTokenSchema).nullish(),
  additional_special_tokens: spellings.nullish(),
  extra_special_tokens: spellings.nullish(),
  chat_template: z.union([z.string(), z.array(z.object({ name: z.string(), template: z.string() }))]).nullish(),
  do_lower_case: z.boolean().nullish(),
  model_input_names: z.array(z.string()).nullish(),
  model_max_length: z.unknown().optional(),
});

export type TokenizerDefinition = z.infer<typeof definitionSchema>;

/** A checkpoint's tokenizer files, merged as transformers merges them. */
export interface Vocabulary {
  definition: TokenizerDefinition;
  /** `bos_token` and the like, which templates can print. */
  namedTokens: Record<string, string>;
  templates: { default: string | undefined; toolUse: string | undefined };
  givesTokenTypes: boolean;
  maxTokens: number;
}

export async function readVocabulary(checkpoint: CheckpointFiles): Promise<Vocabulary> {
  const [rawSettings, tokenMap, defaultTemplate, toolUseTemplate] = await Promise.all([
    readJson(checkpoint, "tokenizer_config.json"),
    readJson(checkpoint, "special_tokens_map.json"),
    readText(checkpoint, "chat_template.jinja"),
    readText(checkpoint, "additional_chat_templates/tool_use.jinja"),
  ]);
  const settings = readSettings(settingsSchema, Object.assign({}, tokenMap, rawSettings), "tokenizer_config.json");
  const definition = readSettings(definitionSchema, await readDefinition(checkpoint, settings), "tokenizer.json");

  const namedTokens: Record<string, string> = {};
  for (const name of ["bos", "eos", "unk", "sep", "pad", "cls", "mask"].map((role) => `${role}_token`)) {
    const token = spelling.safeParse(settings[name]).data;
    if (token) namedTokens[name] = token;
  }
  const special = [namedTokens, settings.additional_special_tokens, settings.extra_special_tokens];
  addTokens(definition, [
    ...Object.values(settings.added_tokens_decoder ?? {}),
    ...special
      .flatMap((tokens) => Object.values<string>(tokens ?? {}))
      .map((content) => addedTokenSchema.parse({ content, special: true })),
  ]);
  if (definition.normalizer?.type === "BertNormalizer") {
    definition.normalizer.lowercase = settings.do_lower_case ?? definition.normalizer.lowercase;
  }

  const { chat_template: listed, model_max_length: maxLength } = settings;
  const named = (name: string): string | undefined =>
    Array.isArray(listed) ? listed.find((entry) => entry.name === name)?.template : undefined;
  return {
    definition,
    namedTokens,
    templates: {
      default: defaultTemplate ?? (typeof listed === "string" ? listed : named("default")),
      toolUse: toolUseTemplate ?? named("tool_use"),
    },
    givesTokenTypes: settings.model_input_names?.includes("token_type_ids") ?? true,
    maxTokens: typeof maxLength === "number" && maxLength < 1e9 ? maxLength : Infinity,
  };
}

function addTokens(definition: TokenizerDefinition, tokens: z.infer<typeof addedTokenSchema>[]): void {
  const known = new Map(definition.added_tokens.map((token) => [token.content, token]));
  for (const token of tokens) {
    const existing = known.get(token.content);
    if (existing) existing.special ||= token.special;
    // The library takes an added token's id from the vocabulary, or else from its place in this list.
    else known.set(token.content, { ...token, id: 0 });
  }
  definition.added_tokens = [...known.values()];
}
