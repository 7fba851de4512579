import { z } from "zod";
import { countsSchema } from "./counts.ts";

/** Sums of several such amounts are still exact as doubles. */
export const MAX_MICROS = 1e15;

export const balanceSchema = z
  .object({
    balance_micros: z.int().describe("What is free to spend."),
    held_micros: z.int().describe("What running work has set aside, beyond `balance_micros`."),
  })
  .meta({ id: "Balance" });

export const transferSchema = z
  .strictObject({
    amount_micros: z.int().min(1).max(MAX_MICROS),
    reference: z
      .string()
      .max(200)
      .regex(/^[^\p{Cc}\p{Cs}]+$/u, "expected one line of text")
      .nullish()
      .describe("Such as an invoice's number. Each is entered once."),
    note: z.string().max(500).nullish().describe("The account can read it."),
  })
  .meta({ id: "Transfer" });

export const entrySchema = z
  .object({
    sequence: z.int().describe("Counts the account's entries from 1."),
    kind: z.enum(["credit", "debit", "charge"]),
    amount_micros: z.int().describe("Below zero for a debit or a charge."),
    balance_micros: z.int().describe("After this entry."),
    created_at: z.iso.datetime(),
    request_id: z.string(),
    reference: z.string().nullable(),
    note: z.string().nullable(),
    key_id: z.string().nullable().describe("Of a charge."),
    scorer: z.string().nullable().describe("Of a charge."),
    completions: z.int().describe("Those that got a score."),
    ...countsSchema.shape,
  })
  .meta({ id: "LedgerEntry" });

export const ledgerQuerySchema = z.strictObject({
  before: z.coerce.number().int().min(1).optional().describe("The `next` of the page before."),
  limit: z.coerce.number().int().min(1).max(1000).optional().describe("Default 100."),
});

export const ledgerPageSchema = z
  .object({
    entries: z.array(entrySchema).describe("The newest first."),
    next: z.int().nullable().describe("Null on the last page."),
  })
  .meta({ id: "LedgerPage" });

export const verificationSchema = z
  .object({
    entries: z.int(),
    credits_micros: z.int().describe("Less debits."),
    charges_micros: z.int(),
    credit_micros: z.int().describe("The balance that the last entry records, with what is held."),
    problems: z.array(z.string()).describe("Empty when everything adds up."),
  })
  .meta({ id: "LedgerVerification" });

export type Balance = z.infer<typeof balanceSchema>;
export type Transfer = z.infer<typeof transferSchema>;
export type LedgerEntry = z.infer<typeof entrySchema>;
export type LedgerPage = z.infer<typeof ledgerPageSchema>;
export type LedgerVerification = z.infer<typeof verificationSchema>;
