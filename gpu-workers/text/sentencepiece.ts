import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { z } from "zod";
import { readSettings, unsupported } from "../checkpoint/refusal.ts";

// Field numbers and enumerations below are those of sentencepiece_model.proto.
const PieceType = { normal: 1, unknown: 2, control: 3, userDefined: 4 };
const BPE = 2;
const MAX_FIELDS = 2 ** 19;
const MAX_PIECE_BYTES = 512;

const settingsSchema = z.object({
  tokenizer_class: z
    .string()
    .regex(/^LlamaTokenizer(Fast)?$/, "only Llama's tokenizer.model is read")
    .nullish(),
  legacy: z.boolean().default(true),
  add_prefix_space: z.literal(true).nullish(),
});

interface Piece {
  text: string;
  score: number;
  type: number;
}

/** The tokenizer of Llama 2 and Mistral 7B, from a SentencePiece model. */
export function sentencePieceDefinition(file: Uint8Array, rawSettings: unknown): { added_tokens: object[] } {
  const { legacy } = readSettings(settingsSchema, rawSettings, "tokenizer_config.json");
  const pieces = readPieces(file);
  const mergeable = new Set(pieces.filter(({ type }) => type === PieceType.normal).map(({ text }) => text));
  // SentencePiece merges whichever neighbours make the piece with the best score.
  const merges = pieces
    .filter(({ text }) => mergeable.has(text))
    .sort((a, b) => b.score - a.score)
    .flatMap(({ text }) =>
      Array.from(text, (_, cut) => [[...text].slice(0, cut).join(""), [...text].slice(cut).join("")]),
    )
    .filter((pair) => pair.every((part) => mergeable.has(part)));
  const spaces = { type: "Replace", pattern: { String: " " }, content: "▁" };
  const definition = {
    added_tokens: pieces.flatMap(({ text, type }, id) =>
      type >= PieceType.unknown && type <= PieceType.userDefined
        ? { id, content: text, special: type !== PieceType.userDefined }
        : [],
    ),
    // The legacy form also puts a space after each special token.
    normalizer: legacy ? { type: "Sequence", normalizers: [{ type: "Prepend", prepend: "▁" }, spaces] } : null,
    pre_tokenizer: legacy ? null : { type: "Metaspace", replacement: "▁", prepend_scheme: "first", split: false },
    model: {
      type: "BPE",
      vocab: Object.fromEntries(pieces.map(({ text }, id) => [text, id])),
      merges,
      unk_token: pieces.find(({ type }) => type === PieceType.unknown)?.text,
      fuse_unk: true,
      byte_fallback: true,
    },
  };
  return definition;
}

function readPieces(file: Uint8Array): Piece[] {
  const model = fieldsOf(file);
  const part = (field: number): Map<number, unknown> => new Map(fieldsOf(new Map(model).get(field)));
  const [trainer, normalizer] = [part(2), part(3)];
  const isLlama =
    trainer.get(3) === BPE && normalizer.get(3) !== 0 && normalizer.get(4) === 0 && !textOf(normalizer.get(2));
  if (!isLlama) {
    throw unsupported(
      "its tokenizer.model is not of Llama's kind. Loading and saving its tokenizer with transformers writes a tokenizer.json",
    );
  }
  return model.flatMap(([field, value]) => {
    if (field !== 1) return [];
    if ((value as Uint8Array).length > MAX_PIECE_BYTES) throw damaged();
    const piece = new Map(fieldsOf(value));
    return { text: textOf(piece.get(1)), score: Number(piece.get(2) ?? 0), type: Number(piece.get(3) ?? 1) };
  });
}

function fieldsOf(message: unknown): [number, unknown][] {
  const fields: [number, unknown][] = [];
  try {
    const reader = new BinaryReader(message as Uint8Array);
    while (reader.pos < reader.len && fields.length < MAX_FIELDS) {
      const [field, type] = reader.tag();
      if (type === WireType.Varint) fields.push([field, Number(reader.int64())]);
      else fields.push([field, type === WireType.Bit32 ? reader.float() : reader.bytes()]);
    }
    if (reader.pos === reader.len) return fields;
  } catch {
    // Refused below.
  }
  throw damaged();
}

function textOf(value: unknown): string {
  return value instanceof Uint8Array ? Buffer.from(value).toString() : "";
}

function damaged(): Error {
  return unsupported("tokenizer.model is cut short, or is not a SentencePiece model");
}
