import { z } from "zod";
import { readSettings, unsupported } from "../checkpoint/refusal.ts";

const settingsSchema = z.object({
  tokenizer_class: z
    .string()
    .regex(/^(Distil)?BertTokenizer(Fast)?$/, "only BERT's vocab.txt is read")
    .nullish(),
  do_lower_case: z.boolean().default(true),
  strip_accents: z.boolean().nullish(),
  tokenize_chinese_chars: z.boolean().default(true),
});

/** BERT's tokenizer, from a vocab.txt of one token a line. */
export function wordPieceDefinition(lines: string, rawSettings: unknown): { added_tokens: object[] } {
  const settings = readSettings(settingsSchema, rawSettings, "tokenizer_config.json");
  const tokens = lines.replace(/\r?\n$/, "").split(/\r?\n/, 2 ** 21);
  const special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"].map((content) => {
    if (!tokens.includes(content)) throw unsupported(`vocab.txt has no ${content}`);
    return { content, id: tokens.indexOf(content), special: true };
  });
  const framing = (content: string): unknown => [content, tokens.indexOf(content)];
  const definition = {
    added_tokens: special,
    normalizer: {
      type: "BertNormalizer",
      clean_text: true,
      handle_chinese_chars: settings.tokenize_chinese_chars,
      strip_accents: settings.strip_accents,
      lowercase: settings.do_lower_case,
    },
    pre_tokenizer: { type: "BertPreTokenizer" },
    post_processor: { type: "BertProcessing", sep: framing("[SEP]"), cls: framing("[CLS]") },
    model: {
      type: "WordPiece",
      vocab: Object.fromEntries(tokens.map((token, id) => [token, id])),
      unk_token: "[UNK]",
      continuing_subword_prefix: "##",
      max_input_chars_per_word: 100,
    },
  };
  return definition;
}
