import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { formatCount } from "../../../shared/limits.ts";
import { formatUnits } from "../../../shared/money/pricing.ts";
import type { Batch } from "../../../shared/schemas/batches.ts";
import { formatNumber, formatSeconds } from "../../../shared/views/format.ts";
import { useAction } from "../api/hooks.ts";
import { post, remove } from "../api/request.ts";
import { navigate } from "../router.tsx";
import { AmountField, parseAmount } from "./amount.tsx";
import { Button } from "./button.tsx";
import { ConfirmButton, FormDialog } from "./dialog.tsx";
import { Card } from "./layout.tsx";
import { ErrorNotice, Notice, Progress, Warnings } from "./states.tsx";

/** What a batch and an evaluation have in common. */
type Job = Pick<Batch, "status" | "error" | "progress" | "warnings" | "cost_micros" | "max_cost_micros" | "ended_at">;

/** Whether it will change by itself. */
export function isLive({ status }: Pick<Job, "status">): boolean {
  return status === "queued" || status === "running";
}

interface ControlsProps {
  /** The job's, in the API. */
  path: string;
  noun: string;
  job: Job;
  onChange: () => void;
  /** The page to go to once it is deleted. */
  listPath: string;
}

export function JobControls({ path, noun, job, onChange, listPath }: ControlsProps): VNode {
  const send = (verb: string, body?: unknown): Promise<void> => post(`${path}/${verb}`, body).then(onChange);
  const control = useAction((verb: string) => send(verb));
  const [cap, setCap] = useState<string>();
  const hasEnded = job.ended_at !== null;
  const hasGaps = job.status !== "completed" || job.progress.failed > 0;
  const { max_cost_micros: currentCap } = job;
  // A job that has stopped at its cap would stop again, so its cap can be raised on the way.
  const resume = (): unknown => (currentCap === null ? control.run("resume") : setCap(formatUnits(currentCap)));
  const [label, act] = hasEnded
    ? ["Score the rest", () => control.run("retry")]
    : job.status === "paused"
      ? ["Resume", resume]
      : ["Pause", () => control.run("pause")];
  return (
    <>
      {(!hasEnded || hasGaps) && (
        <Button kind={job.status === "paused" ? "primary" : "plain"} isBusy={control.isBusy} onClick={act}>
          {label}
        </Button>
      )}
      {hasEnded ? (
        <ConfirmButton
          key="delete"
          label="Delete"
          title={`Delete the ${noun}`}
          onConfirm={() => remove(path).then(() => navigate(listPath))}
        >
          Its results are deleted for good. Its charges stay in the ledger.
        </ConfirmButton>
      ) : (
        <ConfirmButton key="cancel" label="Cancel" title={`Cancel the ${noun}`} onConfirm={() => send("cancel")}>
          What has been scored is kept and charged. The other rows get no score.
        </ConfirmButton>
      )}
      <ErrorNotice error={control.error} />
      {cap !== undefined && (
        <FormDialog
          title={`Resume the ${noun}`}
          onSubmit={() => send("resume", { max_cost_micros: parseAmount("Spending cap", cap) })}
          onClose={() => setCap(undefined)}
        >
          <AmountField
            label="Spending cap"
            hint={`It has spent ${formatUnits(job.cost_micros)}, and pauses before it would pass the cap.`}
            {...{ value: cap, onChange: setCap, required: true }}
          />
        </FormDialog>
      )}
    </>
  );
}

/** Why it stopped, its warnings, and until it has completed, how far it has come. */
export function JobProgress({ job: { status, error, warnings, progress } }: { job: Job }): VNode {
  const { rows, rows_done, rows_per_second, seconds_left } = progress;
  const pace = [
    rows_per_second !== null && `${formatNumber(rows_per_second)} rows a second`,
    seconds_left !== null && `about ${formatSeconds(Math.ceil(seconds_left))} left`,
  ];
  return (
    <>
      {error && <Notice tone={status === "failed" ? "bad" : "warn"}>{error.message}</Notice>}
      <Warnings of={warnings} />
      {status !== "completed" && (
        <Card>
          <div class="row spread">
            <strong>
              {formatCount(rows_done)} of {formatCount(rows)} rows
            </strong>
            <span class="muted">
              {status === "queued" ? "Getting the rows ready" : pace.filter(Boolean).join(" · ")}
            </span>
          </div>
          <Progress label="Progress" value={rows_done} max={rows} />
        </Card>
      )}
    </>
  );
}
