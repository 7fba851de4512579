// Values as Node's console prints them.
const LINE_WIDTH = 80;
const MAX_ITEMS = 100;
const ESCAPES: Record<string, string> = {
  "\n": "\\n",
  "\t": "\\t",
  "\r": "\\r",
  "\b": "\\b",
  "\f": "\\f",
  "\\": "\\\\",
};

export function classOf(value: object): string {
  const name = Object.getPrototypeOf(value)?.constructor?.name;
  return typeof name === "string" ? name : "";
}

export function ownKeys(value: object): (string | symbol)[] {
  const symbols = Object.getOwnPropertySymbols(value);
  return [...Object.keys(value), ...symbols.filter((key) => Object.getOwnPropertyDescriptor(value, key)?.enumerable)];
}

export function isList(value: unknown): value is unknown[] {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView));
}

/** The keys of a list that are not its items. */
export function extraKeys(list: unknown[]): (string | symbol)[] {
  if (!Array.isArray(list)) return [];
  const keys = ownKeys(list);
  return keys.slice(keys.findLastIndex((key) => typeof key === "string" && /^(0|[1-9]\d*)$/.test(key)) + 1);
}

function quoted(text: string): string {
  const mark = ["'", '"', "`"].find((each) => !text.includes(each)) ?? "'";
  const escaped = text.replace(/[\p{Cc}\\']/gu, (each) => {
    if (each === "'") return mark === "'" ? "\\'" : each;
    return ESCAPES[each] ?? `\\x${each.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
  });
  return mark + escaped + mark;
}

function primitive(value: unknown): string {
  if (typeof value === "string") return quoted(value);
  return typeof value === "bigint" ? `${value}n` : Object.is(value, -0) ? "-0" : String(value);
}

/** More than six short items are set in columns. */
function inColumns(parts: string[], count: number, indent: number, isNumeric: boolean): string[] {
  const widths = parts.slice(0, count).map(({ length }) => length + 2);
  const [total, widest] = [widths.reduce((sum, width) => sum + width, 0), Math.max(...widths)];
  if (widest * 3 + indent >= LINE_WIDTH || (total / widest <= 5 && widest > 8)) return parts;
  const cell = Math.max(widest - 3 - Math.sqrt(widest - total / parts.length), 1);
  const columns = Math.min(
    Math.round(Math.sqrt(2.5 * cell * count) / cell),
    Math.floor((LINE_WIDTH - indent) / widest),
    12,
  );
  if (columns <= 1) return parts;
  const widthAt = (column: number): number => Math.max(...widths.filter((_, at) => at % columns === column));
  const rows = Array.from({ length: Math.ceil(count / columns) }, (_, row) =>
    parts
      .slice(row * columns, Math.min(count, (row + 1) * columns))
      .map((part, column, { length }) => {
        if (column === length - 1) return isNumeric ? part.padStart(widthAt(column) - 2) : part;
        return isNumeric ? `${part}, `.padStart(widthAt(column)) : `${part}, `.padEnd(widthAt(column));
      })
      .join(""),
  );
  return [...rows, ...parts.slice(count)];
}

function labelOf(value: object): string | undefined {
  if (typeof value === "function") {
    if (Function.prototype.toString.call(value).startsWith("class")) return `[class ${value.name || "(anonymous)"}]`;
    return `[${classOf(value) || "Function"}${value.name ? `: ${value.name}` : " (anonymous)"}]`;
  }
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString();
  if (value instanceof RegExp || value instanceof Error) return String(value);
  const isBoxed = value instanceof Number || value instanceof String || value instanceof Boolean;
  return isBoxed ? `[${classOf(value)}: ${primitive(value.valueOf())}]` : undefined;
}

export function inspect(root: unknown, options: { depth?: number | null } = {}): string {
  const maxDepth = options.depth === null ? Number.POSITIVE_INFINITY : (options.depth ?? 2);
  const path: object[] = [];
  const circular: object[] = [];
  let lastDepth = 0;

  function itemsOf(list: unknown[], indent: number): [string[], number] {
    const parts: string[] = [];
    let at = 0;
    while (at < list.length && parts.length < MAX_ITEMS) {
      const from = at;
      while (at < list.length && !(at in list)) at++;
      parts.push(at > from ? `<${at - from} empty item${at - from > 1 ? "s" : ""}>` : show(list[at++], indent + 2));
    }
    return [parts, list.length - at];
  }

  function property(value: object, key: string | symbol, indent: number): string {
    const { get, set, value: own } = Object.getOwnPropertyDescriptor(value, key) ?? {};
    const name = typeof key === "symbol" ? `[${String(key)}]` : /^[a-zA-Z_]\w*$/.test(key) ? key : quoted(key);
    return `${name}: ${get || set ? `[${get && set ? "Getter/Setter" : get ? "Getter" : "Setter"}]` : show(own, indent + 2)}`;
  }

  function show(value: unknown, indent: number): string {
    if (value === null || (typeof value !== "object" && typeof value !== "function")) return primitive(value);
    if (path.includes(value)) return `[Circular *${circular.indexOf(value) + 1 || circular.push(value)}]`;
    const label = labelOf(value);
    if (label !== undefined) return label;
    const name = Object.getPrototypeOf(value) === null ? "[Object: null prototype]" : classOf(value);
    const size = isList(value) ? value.length : value instanceof Map || value instanceof Set ? value.size : undefined;
    const prefix = name === "Object" || name === "Array" ? "" : `${name}${size === undefined ? "" : `(${size})`} `;
    const [open, close] = isList(value) ? [`${prefix}[`, "]"] : [`${prefix}{`, "}"];
    const keys = isList(value) ? extraKeys(value) : ownKeys(value);
    if (!size && keys.length === 0) return open + close;
    const depth = path.length;
    if (depth > maxDepth) return name.startsWith("[") ? name : `[${name}]`;

    path.push(value);
    lastDepth = depth;
    let [parts, more] = isList(value) ? itemsOf(value, indent) : [[], Math.max(0, (size ?? 0) - MAX_ITEMS)];
    if (value instanceof Set) parts = [...value].slice(0, MAX_ITEMS).map((item) => show(item, indent + 2));
    if (value instanceof Map) {
      parts = [...value].slice(0, MAX_ITEMS).map((pair) => pair.map((each) => show(each, indent + 2)).join(" => "));
    }
    if (more > 0) parts.push(`... ${more} more item${more > 1 ? "s" : ""}`);
    for (const key of keys) parts.push(property(value, key, indent));
    path.pop();

    const start = (circular.includes(value) ? `<ref *${circular.indexOf(value) + 1}> ` : "") + open;
    const isNumeric = (list: unknown[]): boolean => parts.every((_, at) => /^(number|bigint)$/.test(typeof list[at]));
    const lines =
      isList(value) && parts.length > 6
        ? inColumns(parts, parts.length - Math.sign(more), indent, isNumeric(value))
        : parts;
    const width = parts.reduce((sum, { length }) => sum + length + 2, indent + start.length + 10);
    const fits = lines.length === parts.length && lastDepth - depth < 3 && width <= LINE_WIDTH;
    if (fits && !parts.some((part) => part.includes("\n"))) return `${start} ${lines.join(", ")} ${close}`;
    const newline = `\n${" ".repeat(indent)}`;
    return `${start}${newline}  ${lines.join(`,${newline}  `)}${newline}${close}`;
  }
  return show(root, 0);
}

function converted(letter: string, value: unknown): string {
  const isPrimitive = Object(value) !== value;
  if (letter === "c") return "";
  if (letter === "j") return JSON.stringify(value);
  if (letter === "o" || letter === "O") return inspect(value, { depth: letter === "o" ? 4 : 2 });
  if (letter === "s") {
    const isOwnText =
      typeof value === "string" || (!isPrimitive && !String(Object(value).toString).includes("[native code]"));
    return isOwnText ? String(value) : inspect(value, { depth: 0 });
  }
  if (letter === "f") return primitive(Number.parseFloat(String(value)));
  if (typeof value === "bigint") return primitive(value);
  return primitive(letter === "d" ? Number(value) : Number.parseInt(String(value), 10));
}

export function format(...values: unknown[]): string {
  let used = 1;
  const [first] = values;
  if (typeof first === "string" && values.length > 1 && first.includes("%")) {
    values[0] = first.replace(/%([sdifjoOc%])/g, (whole, letter: string) =>
      letter === "%" ? "%" : used < values.length ? converted(letter, values[used++]) : whole,
    );
    values.splice(1, used - 1);
  }
  return values.map((value) => (typeof value === "string" ? value : inspect(value))).join(" ");
}

/** One line about something that was thrown, which can be anything. */
export function describeThrown(thrown: unknown): string {
  try {
    return (thrown instanceof Error ? `${thrown.name}: ${thrown.message}` : `Uncaught ${inspect(thrown)}`).slice(
      0,
      1000,
    );
  } catch {
    return "Something was thrown that cannot be shown.";
  }
}
