import { z } from "zod";
import { scorerObjectSchema, scorerSchema } from "./scorer.ts";

export const SAVED_NAME = /^(?<name>[A-Za-z][\w.-]{0,63})(?:@(?<version>[1-9]\d{0,8}))?$/;

export const saveScorerSchema = z
  .strictObject({
    name: z.string().regex(/^[A-Za-z][\w.-]{0,63}$/, "expected a letter, then up to 63 letters, digits, _, . or -"),
    scorer: scorerSchema,
  })
  .meta({ id: "SaveScorerRequest" });

const versionSchema = z.object({ name: z.string(), version: z.int(), created_at: z.string() });

export const savedScorerSchema = versionSchema.extend({ scorer: scorerObjectSchema }).meta({
  id: "SavedScorer",
  description: "Presets in it are written out, and saved scorers in it have their versions.",
});

export const savedScorerListSchema = z
  .object({ scorers: z.array(versionSchema).describe("The latest version of each.") })
  .meta({ id: "SavedScorerList" });

export const presetListSchema = z
  .object({ presets: z.record(z.string(), scorerObjectSchema) })
  .meta({ id: "PresetList" });

export type SaveScorerRequest = z.infer<typeof saveScorerSchema>;
export type SavedScorer = z.infer<typeof savedScorerSchema>;
export type SavedScorerList = z.infer<typeof savedScorerListSchema>;
export type PresetList = z.infer<typeof presetListSchema>;
