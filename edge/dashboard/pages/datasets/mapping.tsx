import type { VNode } from "preact";
import { asText } from "../../../../shared/json.ts";
import type { Dataset } from "../../../../shared/schemas/datasets.ts";
import type { ColumnMapping, LayoutName } from "../../../../shared/schemas/mapping.ts";
import { post } from "../../api/request.ts";
import { FormDialog } from "../../components/dialog.tsx";
import { SelectField, TextField, useFields } from "../../components/fields.tsx";
import type { Fact } from "../../components/layout.tsx";
import { parseJsonField } from "../../components/pickers.tsx";

type FieldName = keyof ColumnMapping;

const LAYOUTS: Record<LayoutName | "", string> = {
  "": "Recognise it from the columns",
  completions: "A prompt and its completions",
  preference: "Preference: chosen and rejected",
  messages: "OpenAI-style messages",
  sharegpt: "ShareGPT",
  verl: "verl",
  processbench: "ProcessBench",
  prmbench: "PRMBench",
  rewardbench2: "RewardBench 2",
  "tau-bench": "tau-bench",
  "swe-agent": "SWE-agent",
};

const LABELS: Record<FieldName, string> = {
  prompt: "Prompt",
  completion: "Completion",
  completions: "List of completions",
  steps: "List of steps",
  reference: "Reference",
  id: "Id",
  system: "System message",
  tools: "Tools",
  metadata: "Group's metadata",
  completion_metadata: "Completion's metadata",
};
const FIELDS = Object.keys(LABELS) as FieldName[];

const textOf = (path: unknown = ""): string => asText(path);

/** Which column each field is read from. */
export function mappingFacts({ mapping }: Dataset): Fact[] {
  const columns = FIELDS.map((field) => ({ field, path: textOf(mapping?.columns?.[field]) }));
  return [
    { label: "Layout", value: mapping?.layout },
    ...columns.map(({ field, path }) => ({ label: LABELS[field], value: path !== "" && <code>{path}</code> })),
  ];
}

interface MappingDialogProps {
  dataset: Dataset;
  onChange: () => void;
  onClose: () => void;
}

export function MappingDialog({ dataset: { id, mapping, error }, onChange, onClose }: MappingDialogProps): VNode {
  const current = mapping?.columns ?? {};
  const texts = Object.fromEntries(FIELDS.map((field) => [field, textOf(current[field])]));
  const [values, bind] = useFields({ ...(texts as Record<FieldName, string>), layout: mapping?.layout ?? "" });
  function pathOf(field: FieldName): unknown {
    const text = values[field].trim();
    if (text === texts[field]) return current[field];
    return /^[[{]/.test(text) ? parseJsonField(LABELS[field], text) : text || undefined;
  }
  async function save(): Promise<void> {
    const columns = Object.fromEntries(FIELDS.map((field) => [field, pathOf(field)]));
    await post(`/v1/datasets/${id}/mapping`, { layout: values.layout || undefined, columns });
    onChange();
  }
  // The fields start as the last layout filled them, and would overrule the new one.
  function changeLayout(layout: string): void {
    bind("layout").onChange(layout);
    for (const field of FIELDS) if (values[field] === texts[field]) bind(field).onChange("");
  }
  const layouts = Object.entries(LAYOUTS).map(([value, label]) => ({ value, label }));
  return (
    <FormDialog title="Read it again" onSubmit={save} onClose={onClose}>
      <p class="muted">
        Name a column, or a path such as <code>samples[*].code</code>. A field that is left empty follows the layout.
      </p>
      {error && <p class="note">{error.message}</p>}
      <SelectField label="Layout" options={layouts} value={values.layout} onChange={changeLayout} />
      <div class="columns small">
        {FIELDS.map((field) => (
          <TextField key={field} label={LABELS[field]} isCode {...bind(field)} />
        ))}
      </div>
    </FormDialog>
  );
}
