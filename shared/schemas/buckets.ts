import { z } from "zod";
import { secretSchema, urlSchema } from "./endpoints.ts";

const BUCKET_NAME = "[A-Za-z\\d][\\w.-]{1,254}";

export const s3UrlSchema = z
  .string()
  .max(1300)
  .regex(new RegExp(`^s3://${BUCKET_NAME}(/|$)`), "expected s3://BUCKET/KEY");

/** The key is taken as it is written, as the AWS command line takes it. */
export function splitS3Url(url: string): { bucket: string; key: string } {
  const [bucket = "", ...key] = url.slice("s3://".length).split("/");
  return { bucket, key: key.join("/") };
}

export const addBucketSchema = z
  .strictObject({
    name: z
      .string()
      .regex(new RegExp(`^${BUCKET_NAME}$`), "expected a bucket's name, without s3://")
      .describe("As in `s3://NAME/`."),
    endpoint: urlSchema.nullish().describe("Of R2, MinIO or another compatible store. By default AWS."),
    region: z
      .string()
      .regex(/^[a-z\d-]{1,40}$/, "expected a region such as eu-west-1")
      .nullish()
      .describe("Default us-east-1."),
    access_key_id: secretSchema,
    secret_access_key: secretSchema,
    session_token: secretSchema.nullish(),
  })
  .meta({ id: "AddBucketRequest" });

export const bucketSchema = z
  .object({
    name: z.string(),
    endpoint: z.string().nullable(),
    region: z.string(),
    access_key_id: z.string(),
    updated_at: z.iso.datetime(),
  })
  .meta({ id: "Bucket", description: "Its secret is never returned." });

export const bucketListSchema = z.object({ buckets: z.array(bucketSchema) }).meta({ id: "BucketList" });

export type AddBucketRequest = z.infer<typeof addBucketSchema>;
export type Bucket = z.infer<typeof bucketSchema>;
export type BucketList = z.infer<typeof bucketListSchema>;

/** The secret travels with each call, since a worker keeps none. */
export interface OpenBucket extends Omit<Bucket, "updated_at"> {
  secret_access_key: string;
  session_token: string | undefined;
}
