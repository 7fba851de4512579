import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../../shared/errors.ts";
import { formatCount } from "../../../shared/limits.ts";
import type { DatasetList } from "../../../shared/schemas/datasets.ts";
import type { ModelList } from "../../../shared/schemas/models.ts";
import type { SavedScorerList } from "../../../shared/schemas/saved-scorers.ts";
import type { Scorer } from "../../../shared/schemas/scorer.ts";
import type { VerifierType } from "../../../shared/schemas/verifiers/table.ts";
import { useApi } from "../api/hooks.ts";
import { Link } from "../router.tsx";
import { SelectField, TextField } from "./fields.tsx";

const VERIFIERS: VerifierType[] = ["math", "code", "sql", "tool_calls", "text", "json_schema", "instructions"];

/** Reads a field that holds JSON. The API checks its shape. */
export function parseJsonField<Value>(label: string, text: string): Value {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`${label}: this is not JSON. ${messageOf(error)}`);
  }
}

const opensObject = (text: string): boolean => text.trimStart().startsWith("{");

/** What a ScorerField holds: a name, or an object in JSON. */
export function parseScorer(text: string): Scorer {
  return opensObject(text) ? parseJsonField("Scorer", text) : text.trim();
}

interface PickerProps {
  value: string;
  onChange: (value: string) => void;
}

interface ScorerFieldProps extends PickerProps {
  label?: string;
  hint?: ComponentChildren;
  required?: boolean;
}

export function ScorerField({ label = "Scorer", hint, required = true, value, onChange }: ScorerFieldProps): VNode {
  const saved = useApi<SavedScorerList>("/v1/scorers").data?.scorers ?? [];
  const models = useApi<ModelList>("/v1/models").data?.models ?? [];
  const suggestions = [...[...saved, ...models].map(({ name }) => name), ...VERIFIERS];
  const [lastLong, setLastLong] = useState<string>();
  // It stays long while it is typed in, or deleting its last line break would take the focus away.
  const isLong = value.includes("\n") || value === lastLong;
  function change(text: string): void {
    if (isLong) setLastLong(text);
    onChange(text);
  }
  function lengthen(event: MouseEvent): void {
    const field = (event.target as Element).closest(".field");
    setLastLong(value);
    requestAnimationFrame(() => field?.querySelector("textarea")?.focus());
  }
  const toggle = opensObject(value) && !isLong && (
    <button type="button" class="link" onClick={lengthen}>
      Edit on several lines
    </button>
  );
  return (
    <TextField
      {...{ label, required, value, onChange: change, suggestions }}
      rows={isLong ? 6 : undefined}
      hint={
        <>
          {hint ?? "A verifier such as math, a model, a saved scorer, or a scorer in JSON."} {toggle}
        </>
      }
      isCode
    />
  );
}

const ADVANTAGES = { "": "None", grpo: "GRPO", dr_grpo: "Dr. GRPO", rloo: "RLOO", gdpo: "GDPO" };

export function AdvantageField(props: PickerProps): VNode {
  const options = Object.entries(ADVANTAGES).map(([value, label]) => ({ value, label }));
  return <SelectField label="Advantage" hint="Taken over each group's completions." options={options} {...props} />;
}

/** Chooses among the newest hundred datasets that are ready, and any that `value` already names. */
export function DatasetField({ value, onChange }: PickerProps): VNode {
  const { data, error } = useApi<DatasetList>("/v1/datasets");
  const ready = (data?.datasets ?? []).filter(({ status }) => status === "ready");
  const options = ready.map(({ id, name, rows }) => ({ value: id, label: `${name} (${formatCount(rows)} rows)` }));
  if (value && !ready.some(({ id }) => id === value)) options.push({ value, label: value });
  const upload = data && ready.length === 0 && <Link to="/datasets">Upload a dataset first.</Link>;
  return (
    <SelectField
      {...{ label: "Dataset", required: true, value, onChange }}
      options={[{ value: "", label: "Choose a dataset" }, ...options]}
      hint={error?.message ?? upload}
    />
  );
}
