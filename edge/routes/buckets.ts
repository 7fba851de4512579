import {
  type AddBucketRequest,
  addBucketSchema,
  type Bucket,
  type BucketList,
  bucketListSchema,
  bucketSchema,
} from "../../shared/schemas/buckets.ts";
import type { AccountRoute, Route } from "./route.ts";

const addBucketRoute: AccountRoute<AddBucketRequest, Bucket> = {
  operation: "addBucket",
  method: "post",
  path: "/v1/buckets",
  summary: "Store the credentials of an S3 bucket",
  description: "It replaces any of the same name. The secret is stored encrypted. Nothing is called yet.",
  access: "account",
  body: addBucketSchema,
  example: { name: "rollouts", region: "eu-west-1", access_key_id: "AKIA...", secret_access_key: "..." },
  answer: bucketSchema,
  errors: ["storage_failed"],
  inAccount: (request, { buckets }) => buckets.add(request),
};

const listBucketsRoute: AccountRoute<undefined, BucketList> = {
  operation: "listBuckets",
  method: "get",
  path: "/v1/buckets",
  summary: "List the buckets",
  description: "Without their secrets.",
  access: "account",
  answer: bucketListSchema,
  errors: [],
  inAccount: async (_, { buckets }) => ({ buckets: await buckets.list() }),
};

const removeBucketRoute: AccountRoute<undefined, Bucket> = {
  operation: "removeBucket",
  method: "delete",
  path: "/v1/buckets/{name}",
  summary: "Forget a bucket's credentials",
  description: "The bucket itself is not touched, and datasets that were imported from it stay.",
  access: "account",
  answer: bucketSchema,
  errors: ["not_found", "storage_failed"],
  inAccount: (_, { buckets, inUrl }) => buckets.remove(inUrl.name ?? ""),
};

export const BUCKET_ROUTES: Route[] = [addBucketRoute, listBucketsRoute, removeBucketRoute];
