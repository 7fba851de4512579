import type { z } from "zod";
import {
  type Exported,
  type ExportRequest,
  exportedSchema,
  exportSchema,
  type ResumeRequest,
  resumeSchema,
} from "../../shared/schemas/batches.ts";
import { type Deleted, deletedSchema } from "../../shared/schemas/jobs.ts";
import type { AccountParts } from "../account/context.ts";
import type { BatchKind, BatchRecord } from "../batches/batch-records.ts";
import { cancelBatch, deleteBatch, pauseBatch, resumeBatch, retryBatch } from "../batches/controls.ts";
import { exportResults } from "../batches/results.ts";
import { PLURALS, wrongStatus } from "../jobs/refusals.ts";
import type { AccountRoute, Route } from "./route.ts";

/** The routes that batches and evaluations have alike. */
export function controlRoutes<Shown>(
  kind: BatchKind,
  answer: z.ZodType<Shown>,
  show: (record: BatchRecord, parts: AccountParts) => Shown | Promise<Shown>,
): Route[] {
  const path = `/v1/${PLURALS[kind]}/{${kind}_id}`;
  const [name, one] = kind === "batch" ? ["Batch", "a batch"] : ["Evaluation", "an evaluation"];
  const errors: Route["errors"] = ["not_found", "wrong_status", "storage_failed"];
  const described = (verb: string, summary: string, description: string) =>
    ({
      operation: verb + name,
      method: "post",
      path: `${path}/${verb}`,
      summary,
      description,
      access: "account",
      answer,
      errors,
    }) as const;
  const plain = (act: typeof pauseBatch, ...about: Parameters<typeof described>): AccountRoute<undefined, Shown> => ({
    ...described(...about),
    inAccount: async (_, context) => show(await act(kind, context), context),
  });

  const exportRoute: AccountRoute<ExportRequest, Exported> = {
    ...described("export", `Write an ended ${kind}'s results to S3`, "It answers when the object is whole."),
    operation: kind === "batch" ? "exportResults" : "exportEvaluationResults",
    body: exportSchema,
    example: { output: "s3://rollouts/run-7/results.jsonl" },
    answer: exportedSchema,
    errors: ["not_found", "wrong_status", "bucket_refused", "bucket_unavailable", "worker_unavailable"],
    async inAccount({ output }, context) {
      const batch = await context.batches.find(kind, context.inUrl);
      if (batch.ended_at === null) throw wrongStatus(kind, batch.status, "Export it once it has ended.");
      return exportResults(batch, output, context, context.signal);
    },
  };

  const resumeRoute: AccountRoute<ResumeRequest, Shown> = {
    ...described(
      "resume",
      `Resume ${one}, or change its cap`,
      "From then on it spends under the key that asks. The body can be left out.",
    ),
    body: resumeSchema,
    isBodyOptional: true,
    example: { max_cost_micros: 5_000_000 },
    inAccount: async (request, context) => show(await resumeBatch(kind, request, context), context),
  };

  const deleteRoute: AccountRoute<undefined, Deleted> = {
    ...described("delete", `Delete an ended ${kind} and its results`, "Its charges stay in the ledger."),
    method: "delete",
    path,
    answer: deletedSchema,
    inAccount: (_, context) => deleteBatch(kind, context),
  };

  return [
    exportRoute,
    plain(pauseBatch, "pause", `Pause ${one}`, "Shards that are under way are dropped, and not charged."),
    resumeRoute,
    plain(cancelBatch, "cancel", `Cancel ${one}`, "What has finished is kept and charged. The other rows are null."),
    plain(
      retryBatch,
      "retry",
      `Score what an ended ${kind} has no score for`,
      "Only a scorer that compares completions scores, and charges for, the rest of their groups again.",
    ),
    deleteRoute,
  ];
}
