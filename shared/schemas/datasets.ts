import { z } from "zod";
import { s3UrlSchema } from "./buckets.ts";
import { groupIdSchema, groupSchema } from "./group.ts";
import { jobErrorSchema, nextPageSchema, rowRangeSchema } from "./jobs.ts";
import { mappingSchema } from "./mapping.ts";

const nameSchema = z.string().min(1).max(1024).describe("A file's name. Its extension helps to tell JSON from CSV.");
const MAPPING_CHARACTERS = 16_384;
export const storedMappingSchema = mappingSchema.refine(
  (mapping) => JSON.stringify(mapping).length <= MAPPING_CHARACTERS,
  {
    error: "a mapping can have 16,384 characters",
  },
);
const named = { name: nameSchema, mapping: storedMappingSchema.nullish() };

export const uploadQuerySchema = z.strictObject({
  name: nameSchema.optional(),
  mapping: z.string().max(MAPPING_CHARACTERS).optional().describe("A mapping, as JSON."),
});

export const startUploadSchema = z
  .strictObject({ ...named, bytes: z.int().min(1).describe("The size of the whole file.") })
  .meta({ id: "StartUpload" });

export const importSchema = z
  .strictObject({
    url: s3UrlSchema.describe("An object, or a prefix whose objects are read in the order of their keys."),
    name: nameSchema.nullish().describe("By default the URL."),
    mapping: named.mapping,
  })
  .meta({ id: "ImportDataset" });

export const emptyDatasetSchema = z.strictObject(named).meta({ id: "EmptyDataset" });

export const appendSchema = z
  .strictObject({ rows: z.array(z.unknown()).min(1).describe("As the lines of a file would be.") })
  .meta({ id: "AppendRows" });

const problemsSchema = z.array(z.string()).describe("The first few bad rows, each with its place and its cause.");

export const datasetSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    status: z.enum(["uploading", "processing", "ready", "failed"]).describe("Only an upload in parts is `uploading`."),
    error: jobErrorSchema.nullable().describe("Why it failed."),
    bytes: z.int(),
    rows: z.int().describe("With the bad ones."),
    bad_rows: z.int(),
    completions: z.int(),
    mapping: mappingSchema.nullable().describe("The one that was chosen for its first file. Null until that is read."),
    problems: problemsSchema,
    warnings: z.array(z.string()),
    source: z.string().nullable().describe("The URL that it was imported from."),
    upload: z
      .object({
        part_bytes: z.int().describe("The size of every part but the last."),
        missing_parts: z.array(z.int()).describe("Counted from 0."),
      })
      .optional()
      .describe("While it is `uploading`. A list leaves it out."),
    created_at: z.iso.datetime(),
  })
  .meta({ id: "Dataset" });

export const datasetListSchema = z
  .object({ datasets: z.array(datasetSchema).describe("The newest first."), next: nextPageSchema })
  .meta({ id: "DatasetList" });

export const partSchema = z.object({ part: z.int(), bytes: z.int() }).meta({ id: "UploadedPart" });

export const appendedSchema = z
  .object({ rows: z.int().describe("Added, with the bad ones."), bad_rows: z.int(), problems: problemsSchema })
  .meta({ id: "Appended" });

export const rowsQuerySchema = rowRangeSchema.extend({
  columns: z.enum(["true", "false"]).optional().describe("Add each row as its file has it."),
});

export const datasetRowSchema = z
  .object({
    row: z.int(),
    id: groupIdSchema.nullable(),
    place: z.string().describe("Such as `Line 3`."),
    group: groupSchema.optional().describe("What a scorer is given."),
    problem: z.string().optional().describe("Why a bad row has no group."),
    columns: z.unknown().optional(),
  })
  .meta({ id: "DatasetRow" });

export type StartUploadRequest = z.infer<typeof startUploadSchema>;
export type ImportRequest = z.infer<typeof importSchema>;
export type EmptyDatasetRequest = z.infer<typeof emptyDatasetSchema>;
export type AppendRequest = z.infer<typeof appendSchema>;
export type Dataset = z.infer<typeof datasetSchema>;
export type DatasetList = z.infer<typeof datasetListSchema>;
export type UploadedPart = z.infer<typeof partSchema>;
export type Appended = z.infer<typeof appendedSchema>;
export type DatasetRow = z.infer<typeof datasetRowSchema>;
