import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Evaluation } from "../../../../shared/schemas/evaluations.ts";
import type { SavedScorer } from "../../../../shared/schemas/saved-scorers.ts";
import { measuredScorers } from "../../../../shared/views/evaluations/measured.ts";
import { formatNumber } from "../../../../shared/views/format.ts";
import { useAction } from "../../api/hooks.ts";
import { post } from "../../api/request.ts";
import { Form, SelectField, TextField, useFields } from "../../components/fields.tsx";
import { Card } from "../../components/layout.tsx";
import { Notice } from "../../components/states.tsx";

/** Nothing unless a calibration was fitted. */
export function SaveCalibration({ evaluation }: { evaluation: Evaluation }): VNode | null {
  const fits = measuredScorers(evaluation, () => undefined).flatMap(({ name, index, metrics }) =>
    metrics.task === "labels" && metrics.calibration
      ? [{ value: `${index}`, label: name, ...metrics.calibration }]
      : [],
  );
  const [{ name, scorer }, bind] = useFields({ name: "", scorer: fits[0]?.value ?? "" });
  const [saved, setSaved] = useState<SavedScorer>();
  const save = useAction(async () => {
    setSaved(undefined);
    setSaved(await post(`/v1/evaluations/${evaluation.id}/calibration`, { name: name.trim(), scorer: Number(scorer) }));
  });
  const fit = fits.find(({ value }) => value === scorer);
  if (!fit) return null;
  const formula = `sigmoid(${formatNumber(fit.slope)} × score ${fit.intercept < 0 ? "−" : "+"} ${formatNumber(Math.abs(fit.intercept))})`;
  return (
    <Card title="Save the calibration" description={`As a scorer that gives the chance of being right: ${formula}.`}>
      <Form action={save} submit="Save as a scorer">
        <div class="columns">
          {evaluation.comparisons.length > 0 && (
            <SelectField label="Calibration of" options={fits} {...bind("scorer")} />
          )}
          <TextField label="Name" hint="A name that is in use gets a new version." required isCode {...bind("name")} />
        </div>
        {saved && (
          <Notice tone="good">
            Saved. Name it as <code>{`${saved.name}@${saved.version}`}</code> wherever a scorer is asked for.
          </Notice>
        )}
      </Form>
    </Card>
  );
}
