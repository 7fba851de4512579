import { z } from "zod";

export const layoutNameSchema = z.enum([
  "completions",
  "preference",
  "rewardbench2",
  "messages",
  "sharegpt",
  "verl",
  "processbench",
  "prmbench",
  "tau-bench",
  "swe-agent",
]);

const pathSchema = z.string().max(1000).describe("A column, or a path such as `samples[*].code`. Empty for none.");
const pathsSchema = z.union([pathSchema.min(1), z.array(pathSchema.min(1)).min(1).max(1024)]);
const objectSchema = z.union([pathSchema, z.record(z.string(), pathSchema.min(1))]);

export const COMPLETION_FIELDS = ["completion", "completions", "steps"] as const;

export const columnMappingSchema = z
  .strictObject({
    system: pathSchema.optional().describe("A system message, put before the prompt."),
    prompt: pathSchema.optional().describe("Not needed when each completion is a whole conversation."),
    completion: pathsSchema.optional().describe("One completion from each path."),
    completions: pathSchema.min(1).optional().describe("A list of completions."),
    steps: pathsSchema.optional().describe("One completion from each path, as a list of steps."),
    reference: objectSchema.optional().describe("A path, or an object with a path for each key."),
    id: pathSchema.optional(),
    tools: pathSchema.optional(),
    metadata: objectSchema.optional().describe("The group's."),
    completion_metadata: objectSchema.optional().describe("Given to each of the row's completions."),
  })
  .refine((columns) => COMPLETION_FIELDS.filter((field) => columns[field] !== undefined).length <= 1, {
    error: "give only one of completion, completions and steps",
  });

export const mappingSchema = z
  .strictObject({
    layout: layoutNameSchema.optional().describe("By default it is recognised from the columns."),
    columns: columnMappingSchema.optional().describe("Each field given here replaces the layout's."),
  })
  .describe("How a file's rows become groups.");

export type LayoutName = z.infer<typeof layoutNameSchema>;
export type ColumnMapping = z.infer<typeof columnMappingSchema>;
export type Mapping = z.infer<typeof mappingSchema>;
