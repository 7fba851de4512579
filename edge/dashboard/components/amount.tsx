import type { ComponentProps, VNode } from "preact";
import { AMOUNT_FORM, parseUnits } from "../../../shared/money/units.ts";
import { TextField } from "./fields.tsx";

/** In micro-units, or undefined for a field that was left empty. */
export function parseAmount(label: string, text: string): number | undefined {
  if (text.trim() === "") return undefined;
  const micros = parseUnits(text.trim());
  if (micros === undefined) throw new Error(`${label}: "${text}" is not an amount. ${AMOUNT_FORM}`);
  return Number(micros);
}

export function AmountField(props: ComponentProps<typeof TextField>): VNode {
  return <TextField inputMode="decimal" {...props} />;
}
