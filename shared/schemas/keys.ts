import { z } from "zod";
import { MAX_MICROS } from "./ledger.ts";

export const scopeSchema = z
  .enum(["full", "score", "read"])
  .describe("`score` can score and see prices. `read` can GET. `full` can do all that the account can.");

export const createKeySchema = z
  .strictObject({
    name: z.string().max(200).nullish().describe("For telling keys apart."),
    scope: scopeSchema.nullish(),
    expires_at: z.iso.datetime({ offset: true }).nullish(),
    cap_micros: z.int().min(0).max(MAX_MICROS).nullish().describe("The most that it can spend, in its whole life."),
  })
  .meta({ id: "CreateKey" });

export const keySchema = z
  .object({
    id: z.string(),
    name: z.string(),
    ending: z.string().describe("The key's last four characters."),
    scope: scopeSchema,
    cap_micros: z.int().nullable(),
    spent_micros: z.int(),
    created_at: z.iso.datetime(),
    expires_at: z.iso.datetime().nullable(),
    revoked_at: z.iso.datetime().nullable(),
  })
  .meta({ id: "Key" });

export const shownKeySchema = z.string().describe("The key itself. It is shown this once.");
export const newKeySchema = keySchema.extend({ key: shownKeySchema }).meta({ id: "NewKey" });
export const keyListSchema = z.object({ keys: z.array(keySchema) }).meta({ id: "KeyList" });

export type Scope = z.infer<typeof scopeSchema>;
export type CreateKeyRequest = z.infer<typeof createKeySchema>;
export type Key = z.infer<typeof keySchema>;
export type NewKey = z.infer<typeof newKeySchema>;
export type KeyList = z.infer<typeof keyListSchema>;
