/** An evaluation is a batch with metrics. Each name is that of its command, and of its part of the client. */
export type JobKind = "batches" | "evaluations";

export const NOUNS: Record<JobKind, string> = { batches: "batch", evaluations: "evaluation" };

/** Takes a request, or what it started. */
export function kindOf(job: object): JobKind {
  return "task" in job ? "evaluations" : "batches";
}
