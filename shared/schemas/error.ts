import { z } from "zod";

export const errorResponseSchema = z
  .object({
    error: z.object({
      code: z.string(),
      message: z.string().describe("Names the cause and the remedy."),
      param: z.string().optional().describe("The field at fault, as in `groups[0].prompt`."),
      request_id: z.string(),
    }),
  })
  .meta({ id: "ErrorResponse" });

export type ErrorResponse = z.infer<typeof errorResponseSchema>;
