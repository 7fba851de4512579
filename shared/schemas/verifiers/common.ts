import { z } from "zod";

export const DEFAULT_TIMEOUT_MS = 5000;

export const timeoutSchema = z
  .int()
  .min(50)
  .max(60_000)
  .nullish()
  .describe("The CPU time that one completion's check may take, and apart from it the reference. Default 5,000.");

export const voteSchema = z
  .boolean()
  .nullish()
  .describe("Needs no right answer: a completion scores the share of its group that gives an equivalent one.");
