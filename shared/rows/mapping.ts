import {
  COMPLETION_FIELDS,
  type ColumnMapping,
  columnMappingSchema,
  type LayoutName,
  layoutNameSchema,
  type Mapping,
} from "../schemas/mapping.ts";
import { splitPath } from "./cells.ts";
import { type Columns, howToMap } from "./columns.ts";
import { LAYOUTS } from "./layouts/index.ts";

/** Given back as a mapping, it reads the file in the same way. */
export type ChosenMapping = Required<Mapping>;

/** Completes what the user gave from the file's columns, or refuses. It never picks between two readings. */
export function chooseMapping(columns: Columns, { layout: named, columns: given = {} }: Mapping): ChosenMapping {
  const layout = named ?? recognise(columns, hasCompletions(given));
  const usual = LAYOUTS[layout].map(columns);
  const kept = hasCompletions(given)
    ? { ...usual, completion: undefined, completions: undefined, steps: undefined }
    : usual;
  const merged = { ...kept, ...withoutAbsent(given) };
  if (!hasCompletions(merged)) {
    const more =
      "For a list of them, map `completions`. To replay recorded scores, any list with a text for each will do.";
    throw columns.refusal(`No column is known to hold the completion. ${howToMap("completion")} ${more}`);
  }
  const spelled = (path: string): string => {
    if (path === "") return path;
    const [column] = splitPath(path, (name) => columns.has(name));
    const found = columns.find(column);
    if (found === undefined) throw columns.refusal(`It has no column ${JSON.stringify(column)}.`);
    return found + path.slice(column.length);
  };
  const entries = Object.entries(withoutAbsent(merged)).map(([field, source]) => {
    if (typeof source === "string") return [field, spelled(source)];
    if (Array.isArray(source)) return [field, source.map(spelled)];
    return [field, Object.fromEntries(Object.entries(source).map(([key, path]) => [key, spelled(path)]))];
  });
  return { layout, columns: Object.fromEntries(entries) };
}

function recognise(columns: Columns, isCompletionGiven: boolean): LayoutName {
  const fitting = layoutNameSchema.options.filter((name) => LAYOUTS[name].recognises(columns));
  const unmistakable = fitting.filter((name) => LAYOUTS[name].isUnmistakable);
  // The other layouts are known by the column of their completions, which the user's mapping overrules.
  const names = unmistakable.length > 0 || isCompletionGiven ? unmistakable : fitting;
  if (names.length > 1) {
    const remedy = 'Choose with --layout NAME, or in the API with the mapping {"layout": "NAME"}.';
    throw columns.refusal(`It fits the layouts ${names.join(" and ")}. ${remedy}`);
  }
  return names[0] ?? "completions";
}

function hasCompletions(mapping: ColumnMapping): boolean {
  return COMPLETION_FIELDS.some((field) => mapping[field] !== undefined);
}

/** In the schema's order, which is the one to show. */
function withoutAbsent(mapping: ColumnMapping): ColumnMapping {
  const fields = columnMappingSchema.keyof().options.filter((field) => mapping[field] !== undefined);
  return Object.fromEntries(fields.map((field) => [field, mapping[field]]));
}

export function columnOf(path: string, names: string[]): string {
  return splitPath(path, (name) => names.includes(name))[0];
}

/** In the terms of `--layout` and `--map`. */
export function describeMapping({ layout, columns }: ChosenMapping): string {
  const pairs = Object.entries(columns).flatMap(([field, source]) =>
    typeof source === "string" || Array.isArray(source)
      ? [source].flat().map((path) => `${field}=${path}`)
      : Object.entries(source).map(([key, path]) => `${field}.${key}=${path}`),
  );
  return `the layout ${layout}: ${pairs.join(", ") || "the API's own names"}`;
}
