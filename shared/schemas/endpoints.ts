import { z } from "zod";

export const ENDPOINT_DEFAULTS = { max_concurrency: 16, timeout_ms: 60_000, retries: 3 } as const;

export const endpointNameSchema = z
  .string()
  .regex(/^[A-Za-z][\w.-]{0,63}$/, "expected a letter, then up to 63 letters, digits, _, . or -");

function urlIn(text: string): URL | undefined {
  try {
    return new URL(text);
  } catch {
    return undefined;
  }
}

export const urlSchema = z
  .string()
  .max(2048)
  .superRefine((text, context) => {
    const url = urlIn(text);
    if (!url || !/^https?:$/.test(url.protocol))
      context.addIssue("expected a URL that starts with http:// or https://");
    else if (url.username || url.password) context.addIssue("a URL cannot hold credentials; give them as the secret");
    else if (url.hash) context.addIssue("a URL's fragment is never sent; remove it");
  })
  .describe("For a judge, the base of an OpenAI-compatible API. For `remote`, the URL to post to.");

export const secretSchema = z
  .string()
  .max(4096)
  .regex(/^[!-~]+$/, "expected plain ASCII with no spaces")
  .refine((secret) => !secret.startsWith("whsec_") || /^whsec_[A-Za-z\d+/]{2,}={0,2}$/.test(secret), {
    error: "expected base64 after whsec_",
  });

export const addEndpointSchema = z
  .strictObject({
    name: endpointNameSchema,
    url: urlSchema,
    secret: secretSchema
      .nullish()
      .describe("A judge's API key, or a verifier's signing secret. Without one, a stored one stays if the URL does."),
    model: z.string().min(1).max(256).nullish().describe("The model to ask for, unless the scorer names one."),
    max_concurrency: z.int().min(1).max(256).nullish().describe("Calls at once, over all requests. Default 16."),
    timeout_ms: z.int().min(10).max(600_000).nullish().describe("For each attempt. Default 60,000."),
    retries: z.int().min(0).max(8).nullish().describe("Attempts after the first. Default 3."),
  })
  .meta({ id: "AddEndpointRequest" });

export const endpointSchema = z
  .object({
    name: z.string(),
    url: z.string(),
    has_secret: z.boolean(),
    model: z.string().nullable(),
    max_concurrency: z.int(),
    timeout_ms: z.int(),
    retries: z.int(),
    updated_at: z.string(),
  })
  .meta({ id: "Endpoint", description: "Its secret is never returned." });

export const endpointListSchema = z.object({ endpoints: z.array(endpointSchema) }).meta({ id: "EndpointList" });

export type AddEndpointRequest = z.infer<typeof addEndpointSchema>;
export type Endpoint = z.infer<typeof endpointSchema>;
export type EndpointList = z.infer<typeof endpointListSchema>;
