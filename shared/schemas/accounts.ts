import { z } from "zod";
import { shownKeySchema } from "./keys.ts";

export const DEFAULT_LIMITS = { requests_per_minute: 120_000, max_concurrency: 1024, queue_timeout_ms: 120_000 };

const name = z.string().max(200).regex(/\S/, "expected some text");
const limits = {
  requests_per_minute: z.int().min(1).max(1e8).describe("Scoring requests. A minute's worth may come at once."),
  max_concurrency: z.int().min(1).max(8192).describe("Scoring requests under way."),
  queue_timeout_ms: z.int().min(0).max(3_600_000).describe("How long a trainer's request waits for those limits."),
};
const givenLimits = {
  requests_per_minute: limits.requests_per_minute.nullish(),
  max_concurrency: limits.max_concurrency.nullish(),
  queue_timeout_ms: limits.queue_timeout_ms.nullish(),
};

export const createAccountSchema = z.strictObject({ name, ...givenLimits }).meta({ id: "CreateAccount" });

export const updateAccountSchema = z
  .strictObject({ name: name.nullish(), suspended: z.boolean().nullish(), ...givenLimits })
  .meta({ id: "UpdateAccount", description: "What is left out stays as it is." });

export const accountSchema = z
  .object({ id: z.string(), name: z.string(), suspended: z.boolean(), ...limits, created_at: z.iso.datetime() })
  .meta({ id: "Account" });

export const newAccountSchema = accountSchema.extend({ key: shownKeySchema }).meta({ id: "NewAccount" });

export const accountQuerySchema = z.strictObject({
  after: z.string().optional().describe("The `next` of the page before."),
});

export const accountListSchema = z
  .object({
    accounts: z.array(accountSchema.extend({ credit_micros: z.int().describe("Its balance, with what is held.") })),
    next: z.string().nullable().describe("Null on the last page."),
  })
  .meta({ id: "AccountList" });

export type AccountLimits = typeof DEFAULT_LIMITS;
export type CreateAccountRequest = z.infer<typeof createAccountSchema>;
export type UpdateAccountRequest = z.infer<typeof updateAccountSchema>;
export type Account = z.infer<typeof accountSchema>;
export type NewAccount = z.infer<typeof newAccountSchema>;
export type AccountList = z.infer<typeof accountListSchema>;
