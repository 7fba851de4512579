import { type Command, InvalidArgumentError, Option } from "commander";
import { messageOf } from "../../shared/errors.ts";
import {
  type ColumnMapping,
  columnMappingSchema,
  layoutNameSchema,
  type Mapping,
} from "../../shared/schemas/mapping.ts";
import { validate } from "../../shared/schemas/validate.ts";

const FIELDS = columnMappingSchema.keyof().options;

export interface MappingFlags {
  layout?: Mapping["layout"];
  map?: ColumnMapping;
}

export function withMappingOptions(command: Command): Command {
  return command
    .addOption(
      new Option("--layout <name>", "the file's layout (default: recognised)").choices(layoutNameSchema.options),
    )
    .option("--map <field=column>", "read a field from this column or path; repeatable", mapArgument);
}

export function mappingOf({ layout, map }: MappingFlags): Mapping | undefined {
  return layout === undefined && map === undefined ? undefined : { layout, columns: map };
}

/** Adds one `FIELD=COLUMN` or `FIELD.KEY=COLUMN` to those before it. */
function mapArgument(text: string, before: ColumnMapping = {}): ColumnMapping {
  const [, name, key, column = ""] = /^([^.=]+)(?:\.([^=]+))?=(.*)$/s.exec(text) ?? [];
  const field = FIELDS.find((each) => each === name);
  if (!field) throw new InvalidArgumentError(`Give FIELD=COLUMN, where FIELD is one of ${FIELDS.join(", ")}.`);
  const earlier = before[field];
  let source: unknown = key === undefined ? column : { [key]: column };
  if (earlier !== undefined) {
    if (key === undefined && (field === "completion" || field === "steps")) source = [earlier, column].flat();
    else if (key !== undefined && typeof earlier === "object" && !Object.hasOwn(earlier, key)) {
      source = { ...earlier, [key]: column };
    } else throw new InvalidArgumentError(`${field} is mapped twice. Give it once.`);
  }
  try {
    return validate(columnMappingSchema, { ...before, [field]: source });
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}
