import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { formatCount } from "../../../shared/limits.ts";
import { formatUnits } from "../../../shared/money/pricing.ts";
import type { BatchEstimate } from "../../../shared/schemas/batches.ts";
import { useAction } from "../api/hooks.ts";
import { post } from "../api/request.ts";
import { useAccount } from "../shell/account.ts";
import { Button } from "./button.tsx";
import { Form } from "./fields.tsx";
import { Stats } from "./layout.tsx";
import { Warnings } from "./states.tsx";

function Estimate({ estimate }: { estimate: BatchEstimate }): VNode {
  const { cost_micros, max_cost_micros, rows, completions, groups, usage, warnings, is_sampled } = estimate;
  const bound = is_sampled ? "Scaled up from a sample" : `At most ${formatUnits(max_cost_micros)}`;
  const note = useAccount().isOperator ? "The operator is not charged" : bound;
  return (
    <section class="stack" aria-label="Estimate" aria-live="polite">
      <Stats
        items={[
          { label: "Estimated cost", value: formatUnits(cost_micros), note },
          { label: "Rows", value: formatCount(rows), note: `in ${formatCount(groups.count)} groups` },
          { label: "Completions", value: formatCount(completions) },
          { label: "Tokens", value: usage.input_tokens > 0 && formatCount(usage.input_tokens) },
        ]}
      />
      <Warnings of={warnings} />
    </section>
  );
}

interface EstimatedFormProps<Job> {
  /** Where the request is sent. Its estimate is at `/estimate` under that. */
  path: string;
  /** Reads the fields. What it throws is shown. */
  request: () => unknown;
  /** Changes with the fields, so that an estimate is never shown beside other fields than its own. */
  name: string;
  submit: string;
  onStarted: (job: Job) => void;
  children: ComponentChildren;
}

/** A form that starts a job, and can first say what it would cost. */
export function EstimatedForm<Job>(props: EstimatedFormProps<Job>): VNode {
  const { path, request, name, submit, onStarted, children } = props;
  const [quoted, setQuoted] = useState<{ name: string; estimate: BatchEstimate }>();
  // An error is shown only for the button that was pressed last, and only beside the fields that caused it.
  const [tried, setTried] = useState<{ name: string; isStart: boolean }>();
  const start = useAction(async () => {
    setTried({ name, isStart: true });
    onStarted(await post<Job>(path, request()));
  });
  const quote = useAction(async () => {
    setTried({ name, isStart: false });
    setQuoted({ name, estimate: await post<BatchEstimate>(`${path}/estimate`, request()) });
  });
  const error = tried?.name === name ? (tried.isStart ? start : quote).error : undefined;
  const beside = (
    <Button isBusy={quote.isBusy} onClick={({ form }) => form?.reportValidity() && quote.run()}>
      Estimate the cost
    </Button>
  );
  return (
    <Form action={{ ...start, error }} submit={submit} beside={beside}>
      {children}
      {quoted?.name === name && <Estimate estimate={quoted.estimate} />}
    </Form>
  );
}
