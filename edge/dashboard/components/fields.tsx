import type { ComponentChildren, VNode } from "preact";
import { useId, useState } from "preact/hooks";
import type { Action } from "../api/hooks.ts";
import { Button } from "./button.tsx";
import { ErrorNotice } from "./states.tsx";

interface Labelled {
  label: string;
  hint?: ComponentChildren;
}

interface Valued extends Labelled {
  value: string;
  onChange: (value: string) => void;
  required?: boolean;
}

interface FieldProps extends Labelled {
  children: (naming: { id: string; "aria-describedby": string | undefined }) => ComponentChildren;
}

type Binding = Pick<Valued, "value" | "onChange">;

/** A form's texts by name, and what ties a field to one of them. */
export function useFields<Name extends string>(
  initial: Record<Name, string>,
): [Record<Name, string>, (name: Name) => Binding] {
  const [values, setValues] = useState(initial);
  const change = (name: Name, value: string): void => setValues((last) => ({ ...last, [name]: value }));
  return [values, (name) => ({ value: values[name], onChange: (value) => change(name, value) })];
}

/** Gives a control its label and its hint. */
function Field({ label, hint, children }: FieldProps): VNode {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && (
        <p class="note" id={`${id}-hint`}>
          {hint}
        </p>
      )}
    </div>
  );
}

interface TextFieldProps extends Valued {
  placeholder?: string;
  type?: "text" | "password" | "date";
  inputMode?: "decimal" | "numeric";
  suggestions?: string[];
  /** With it, the field has several lines. */
  rows?: number;
  isCode?: boolean;
}

export function TextField(props: TextFieldProps): VNode {
  const { label, hint, onChange, rows, isCode, suggestions, type = "text", ...rest } = props;
  const listId = useId();
  const common = {
    ...rest,
    class: isCode ? "mono" : undefined,
    // A browser's spelling check may send the text to its maker.
    spellcheck: false,
    autocomplete: "off",
    onInput: (event: Event) => onChange((event.currentTarget as HTMLInputElement).value),
  };
  return (
    <Field label={label} hint={hint}>
      {(naming) =>
        rows ? (
          <textarea {...common} {...naming} rows={rows} />
        ) : (
          <>
            <input {...common} {...naming} type={type as "text"} list={listId} />
            <datalist id={listId}>
              {suggestions?.map((suggestion) => (
                <option key={suggestion} value={suggestion} />
              ))}
            </datalist>
          </>
        )
      }
    </Field>
  );
}

interface SelectFieldProps extends Valued {
  options: { value: string; label: string }[];
}

export function SelectField({ label, hint, onChange, options, ...rest }: SelectFieldProps): VNode {
  return (
    <Field label={label} hint={hint}>
      {(naming) => (
        <select {...rest} {...naming} onChange={(event) => onChange(event.currentTarget.value)}>
          {options.map(({ value, label }) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

interface CheckboxProps {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}

export function Checkbox({ label, checked, onChange }: CheckboxProps): VNode {
  return (
    <label class="checkbox">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}

interface FormProps {
  action: Action<[]>;
  /** The text of the button that sends it. */
  submit: string;
  isDangerous?: boolean;
  /** Other buttons, beside that one. */
  beside?: ComponentChildren;
  children?: ComponentChildren;
}

/** Fields, then the action's error, then its button. Ctrl-Enter sends it from a field of several lines. */
export function Form({ action, submit, isDangerous, beside, children }: FormProps): VNode {
  function send(event: SubmitEvent): void {
    event.preventDefault();
    void action.run();
  }
  function sendOnShortcut(event: KeyboardEvent): void {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    (event.currentTarget as HTMLFormElement).requestSubmit();
  }
  return (
    <form class="stack" onSubmit={send} onKeyDown={sendOnShortcut}>
      {children}
      <ErrorNotice error={action.error} />
      <div class="row">
        <Button type="submit" kind={isDangerous ? "danger" : "primary"} isBusy={action.isBusy}>
          {submit}
        </Button>
        {beside}
      </div>
    </form>
  );
}
