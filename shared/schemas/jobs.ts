import { z } from "zod";

export const jobErrorSchema = z
  .object({ code: z.string(), message: z.string().describe("Names the cause and the remedy.") })
  .meta({ id: "JobError" });

export const pageQuerySchema = z.strictObject({
  before: z.coerce.number().int().min(1).optional().describe("The `next` of the page before."),
  limit: z.coerce.number().int().min(1).max(100).optional().describe("Default 100."),
});

export const nextPageSchema = z.int().nullable().describe("Null on the last page.");

export const rowRangeSchema = z.strictObject({
  from: z.coerce.number().int().min(0).optional().describe("The first row, counted from 0."),
  limit: z.coerce.number().int().min(1).optional().describe("The most rows. By default all."),
});

export const deletedSchema = z.object({ id: z.string(), deleted: z.literal(true) }).meta({ id: "Deleted" });

export type JobError = z.infer<typeof jobErrorSchema>;
export type PageQuery = z.infer<typeof pageQuerySchema>;
export type RowRange = z.infer<typeof rowRangeSchema>;
export type Deleted = z.infer<typeof deletedSchema>;

export function nextPageAfter(page: { sequence: number }[], { limit = 100 }: PageQuery): number | null {
  return page[limit - 1]?.sequence ?? null;
}
