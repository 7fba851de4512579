import { type CheckpointFiles, readBytes, readJson, readText } from "../checkpoint/files.ts";
import { unsupported } from "../checkpoint/refusal.ts";
import { sentencePieceDefinition } from "./sentencepiece.ts";
import { wordPieceDefinition } from "./wordpiece.ts";

/** In order of preference. Older checkpoints have only one of the last two. */
const DEFINITION_FILES = ["tokenizer.json", "tokenizer.model", "vocab.txt"];
const SETTINGS_FILES = [
  "tokenizer_config.json",
  "special_tokens_map.json",
  "chat_template.jinja",
  "additional_chat_templates/tool_use.jinja",
];
export const TEXT_FILES = [...DEFINITION_FILES, "added_tokens.json", ...SETTINGS_FILES];

/** Gemma's, among the largest, has about two million. */
const MAX_DEFINITION_VALUES = 5_000_000;

export function textFilesOf({ files }: CheckpointFiles): string[] {
  const definition = DEFINITION_FILES.find((name) => files.includes(name));
  if (!definition) {
    throw unsupported("it has no tokenizer.json. Loading and saving its tokenizer with transformers writes one");
  }
  const added = definition === "tokenizer.json" ? [] : ["added_tokens.json"];
  return [definition, ...[...added, ...SETTINGS_FILES].filter((name) => files.includes(name))];
}

/** What tokenizer.json holds, or would hold had transformers written it from the older files. */
export async function readDefinition(checkpoint: CheckpointFiles, settings: unknown): Promise<unknown> {
  const [name = ""] = textFilesOf(checkpoint);
  if (name === "tokenizer.json") return readJson(checkpoint, name, MAX_DEFINITION_VALUES);
  const definition =
    name === "vocab.txt"
      ? wordPieceDefinition((await readText(checkpoint, name)) ?? "", settings)
      : sentencePieceDefinition(await readBytes(checkpoint, name), settings);
  const added = Object.entries((await readJson(checkpoint, "added_tokens.json")) ?? {});
  const inOrder = added.sort(([, a], [, b]) => a - b).map(([content, id]) => ({ content, id }));
  return { ...definition, added_tokens: [...definition.added_tokens, ...inOrder] };
}
