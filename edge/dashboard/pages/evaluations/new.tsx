import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Evaluation } from "../../../../shared/schemas/evaluations.ts";
import type { TaskName } from "../../../../shared/schemas/metrics.ts";
import { TASK_TITLES } from "../../../../shared/views/evaluations/figures.ts";
import { AmountField, parseAmount } from "../../components/amount.tsx";
import { Button } from "../../components/button.tsx";
import { EstimatedForm } from "../../components/estimate.tsx";
import { SelectField, TextField, useFields } from "../../components/fields.tsx";
import { Card, Page } from "../../components/layout.tsx";
import { DatasetField, parseJsonField, parseScorer, ScorerField } from "../../components/pickers.tsx";
import { navigate, type PageProps } from "../../router.tsx";
import { type OptionField, TASK_FORMS } from "./task-fields.ts";

const TASKS = Object.entries(TASK_TITLES).map(([value, label]) => ({ value, label }));

/** Undefined for a field that was left empty. */
function readOption({ label, kind }: Omit<OptionField, "hint">, given = ""): unknown {
  const text = given.trim();
  if (text === "") return undefined;
  if (kind === "scorer") return parseScorer(text);
  if (kind === "list") return text.split(/[\s,]+/).filter(Boolean);
  if (kind !== "number") return text;
  if (!Number.isFinite(Number(text))) throw new Error(`${label}: "${text}" is not a number. Give one such as 0.5.`);
  return Number(text);
}

function Compared({ scorers, onChange }: { scorers: string[]; onChange: (scorers: string[]) => void }): VNode {
  return (
    <>
      {scorers.map((scorer, index) => (
        <div class="removable">
          <ScorerField
            label={`Compared scorer ${index + 1}`}
            hint="It scores the same rows."
            value={scorer}
            onChange={(text) => onChange(scorers.with(index, text))}
          />
          <Button
            kind="quiet"
            icon="close"
            label={`Remove scorer ${index + 1}`}
            onClick={() => onChange(scorers.toSpliced(index, 1))}
          />
        </div>
      ))}
      <div>
        <Button icon="plus" onClick={() => onChange([...scorers, ""])}>
          Compare with another
        </Button>
      </div>
    </>
  );
}

export function NewEvaluationPage({ query }: PageProps): VNode {
  const [values, bind] = useFields({
    dataset: query.get("dataset") ?? "",
    task: TASKS.find(({ value }) => value === query.get("task"))?.value ?? "preference",
    ...{ scorer: "", groupBy: "", cap: "", seed: "", recorded: "" },
  });
  const [compared, setCompared] = useState<string[]>([]);
  const [options, setOptions] = useState<Record<string, string>>({});
  const task = values.task as TaskName;
  const fields: [string, OptionField][] = Object.entries(TASK_FORMS[task].fields);
  const request = (): unknown => ({
    dataset: values.dataset,
    scorer: parseScorer(values.scorer),
    compare: compared.map(parseScorer),
    task: {
      type: task,
      ...Object.fromEntries(fields.map(([name, field]) => [name, readOption(field, options[name])])),
      seed: readOption({ label: "Seed", kind: "number" }, values.seed),
    },
    group_by: values.groupBy.trim() || undefined,
    max_cost_micros: parseAmount("Spending cap", values.cap),
    completion_metadata: values.recorded.trim() ? parseJsonField("Recorded columns", values.recorded) : undefined,
  });
  return (
    <Page title="New evaluation" back={{ to: "/evaluations", label: "Evaluations" }}>
      <Card>
        <EstimatedForm<Evaluation>
          path="/v1/evaluations"
          request={request}
          name={JSON.stringify([values, compared, options])}
          submit="Start evaluation"
          onStarted={({ id }) => navigate(`/evaluations/${id}`)}
        >
          <div class="columns wide">
            <DatasetField {...bind("dataset")} />
            <SelectField label="Task" hint={TASK_FORMS[task].about} options={TASKS} {...bind("task")} />
          </div>
          <ScorerField {...bind("scorer")} />
          <Compared scorers={compared} onChange={setCompared} />
          <div class="columns">
            {fields.map(([name, { label, hint, kind }]) => {
              const Input = kind === "scorer" ? ScorerField : TextField;
              const onChange = (text: string): void => setOptions((last) => ({ ...last, [name]: text }));
              return <Input key={name} {...{ label, hint, onChange }} value={options[name] ?? ""} required={false} />;
            })}
            <AmountField label="Spending cap" hint="It pauses before it would cost more." {...bind("cap")} />
          </div>
          <details>
            <summary>More options</summary>
            <div class="columns">
              <TextField
                label="Group by"
                hint="A column. By default adjacent rows with one prompt."
                {...bind("groupBy")}
              />
              <TextField label="Seed" hint="Of the bootstrap. By default 0." inputMode="numeric" {...bind("seed")} />
              <TextField
                label="Recorded columns"
                hint="Columns with a value for each completion, by the name that a field scorer reads."
                placeholder='{"rm": "scores"}'
                isCode
                {...bind("recorded")}
              />
            </div>
          </details>
        </EstimatedForm>
      </Card>
    </Page>
  );
}
