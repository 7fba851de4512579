import { abs, complexKey, divide, isReal, isZero } from "./complex.ts";
import { mapSamples, pairedValues, samplesKey } from "./expression.ts";
import { areSameQuantities, quantityKey } from "./quantity.ts";
import { intervalsOf, type Relation, type Tuple, type Value } from "./value.ts";

type Comparison = Relation["comparisons"][number];

function areSameInOrder<Item>(expected: Item[], given: Item[], same: (a: Item, b: Item) => boolean): boolean {
  return expected.length === given.length && expected.every((item, index) => same(item, given[index] as Item));
}

function areSameInAnyOrder<Item>(expected: Item[], given: Item[], same: (a: Item, b: Item) => boolean): boolean {
  const left = [...given];
  const take = (item: Item): boolean => {
    const index = left.findIndex((other) => same(item, other));
    return index !== -1 && left.splice(index, 1).length === 1;
  };
  return expected.length === given.length && expected.every(take);
}

/** One difference must be a constant multiple of the other, and for an inequality a positive one. */
function areSameComparisons(expected: Comparison, given: Comparison): boolean {
  const pairs = expected.sign === given.sign ? pairedValues(expected.difference, given.difference) : undefined;
  if (!pairs?.every(([a, b]) => isZero(a) === isZero(b))) return false;
  const ratios = pairs.filter(([a]) => !isZero(a)).map(([a, b]) => divide(b, a));
  const [first] = ratios;
  if (!first || new Set(ratios.map(complexKey)).size > 1) return false;
  return /[=≠]/.test(expected.sign) || (isReal(first) && first.re.n > 0n);
}

/** `f(x)` stands for `y` or `g(x)`, and the roots `x_1` and `x_2` for each other. */
function areSameNames(a: string, b: string): boolean {
  const stem = (name: string): string => name.replace(/^x_\{\d\}$/, "x").replace(/^[a-zA-Z]\([a-z]\)$/, "y");
  return stem(a) === stem(b) || a.replace(/\([a-z]\)$/, "") === b.replace(/\([a-z]\)$/, "");
}

function areSameRelations(reference: Relation, answer: Relation): boolean {
  const [expected, given] = [reference.named, answer.named];
  if (expected && given && areSameNames(expected.name, given.name)) return areSame(expected.value, given.value);
  const { comparisons } = reference;
  return comparisons.length > 0 && areSameInAnyOrder(comparisons, answer.comparisons, areSameComparisons);
}

/** Infinity is never reached, whichever bracket it has. */
function bracketsOf({ items, brackets }: Tuple): string {
  if (items.length > 2 && brackets === "[]") return "()";
  const isEndless = (index: number): boolean => items[index]?.kind === "words" && items[index].text.endsWith("∞");
  return (isEndless(0) ? "(" : brackets.charAt(0)) + (isEndless(1) ? ")" : brackets.charAt(1));
}

function rowsOf(value: Value): Value[][] | undefined {
  if (value.kind === "matrix") return value.rows;
  if (value.kind !== "tuple") return undefined;
  return value.items.every((row) => row.kind === "tuple") ? value.items.map((row) => row.items) : undefined;
}

/** The items of what can be read as a vector. */
function sequenceOf(value: Value): Value[] | undefined {
  if (value.kind === "tuple") return /^(\(\)|\[\])$/.test(value.brackets) ? value.items : undefined;
  if (value.kind === "collection") return value.isSet ? undefined : value.items;
  if (value.kind !== "matrix") return undefined;
  return value.rows.length === 1 || value.rows.every((row) => row.length === 1) ? value.rows.flat() : undefined;
}

function areSameStructures(reference: Value, answer: Value): boolean {
  const kinds = [reference.kind, answer.kind];
  if (reference.kind === "tuple" && answer.kind === "tuple")
    return bracketsOf(reference) === bracketsOf(answer) && areSameInOrder(reference.items, answer.items, areSame);
  if (reference.kind === "collection" && answer.kind === "collection")
    return areSameInAnyOrder(reference.items, answer.items, areSame);
  if (kinds.includes("ranges")) {
    const variables = [reference, answer].flatMap((each) => (each.kind === "ranges" && each.variable) || []);
    const [expected, given] = [intervalsOf(reference), intervalsOf(answer)];
    return !!expected && !!given && new Set(variables).size <= 1 && areSameInAnyOrder<Value>(expected, given, areSame);
  }
  const [expectedRows, givenRows] = [rowsOf(reference), rowsOf(answer)];
  if (expectedRows && givenRows)
    return areSameInOrder(expectedRows, givenRows, (a, b) => areSameInOrder(a, b, areSame));
  const [expected, given] = [sequenceOf(reference), sequenceOf(answer)];
  return !!expected && !!given && areSameInOrder(expected, given, areSame);
}

/** As `(y, x) = …` does against `x = 1, y = 2`. */
function reorders(reference: Value, name: string): boolean {
  const items = reference.kind === "collection" ? reference.items : [];
  const names = items.flatMap((item) => (item.kind === "relation" && item.named?.name) || []);
  return name.startsWith("(") && names.length > 1 && name !== `(${names})`;
}

const onlyItem = (value: Value): Value =>
  value.kind === "collection" && value.items.length === 1 ? (value.items[0] as Value) : value;

/** Not symmetric: the reference decides how much may be left out or rounded. */
export function areSame(wholeReference: Value, wholeAnswer: Value): boolean {
  const [reference, answer] = [onlyItem(wholeReference), onlyItem(wholeAnswer)];
  if (reference.kind === "choice" && answer.kind === "choice") return reference.letter === answer.letter;
  if (reference.kind === "choice") return reference.value !== undefined && areSame(reference.value, answer);
  if (answer.kind === "choice") return answer.value !== undefined && areSame(reference, answer.value);
  if (reference.kind === "relation" && answer.kind === "relation") return areSameRelations(reference, answer);
  if (reference.kind === "relation") return !!reference.named?.isSimple && areSame(reference.named.value, answer);
  if (answer.kind === "relation")
    return !!answer.named && !reorders(reference, answer.named.name) && areSame(reference, answer.named.value);
  if (reference.kind === "quantity") return answer.kind === "quantity" && areSameQuantities(reference, answer);
  if (reference.kind === "words") return answer.kind === "words" && reference.text === answer.text;
  return areSameStructures(reference, answer);
}

function comparisonKey({ sign, difference }: Comparison): string {
  const first = difference.find((each) => each && !isZero(each.value))?.value;
  const scale = first && (/[=≠]/.test(sign) ? first : abs(first));
  return sign + samplesKey(scale ? mapSamples(difference, (value) => divide(value, scale)) : difference);
}

function relationKey({ named, comparisons }: Relation): string {
  // `n = 5` stands with 5, but the lines `x = 5` and `y = 5` stay apart.
  const isCurve = named?.value.kind === "quantity" && named.value.samples.length > 1 && !named.name.endsWith(")");
  if (named?.isSimple && !isCurve && !/^[yz]$/.test(named.name)) return keyOf(named.value);
  if (named && comparisons.length === 0) return `${JSON.stringify(named.name)}=${keyOf(named.value)}`;
  return `<${comparisons.map(comparisonKey).sort()}>`;
}

/** Values with one key are equivalent. Unlike `areSame`, this takes nothing rounded as equal. */
export function keyOf(whole: Value): string {
  const value = onlyItem(whole);
  switch (value.kind) {
    case "quantity":
      return quantityKey(value);
    case "words":
      return JSON.stringify(value.text);
    case "choice":
      return `choice ${value.letter}`;
    case "relation":
      return relationKey(value);
    case "tuple":
      return bracketsOf(value).charAt(0) + value.items.map(keyOf).join() + bracketsOf(value).charAt(1);
    case "matrix":
      return `matrix(${value.rows.map((row) => row.map(keyOf).join()).join(";")})`;
    case "ranges":
      return (/^[yz]$/.test(value.variable ?? "") ? value.variable : "") + value.intervals.map(keyOf).sort().join("∪");
    case "collection": {
      const names = value.items.map((item) => (item.kind === "relation" && item.named?.name) || "");
      const areNamedApart = names.some((name) => !areSameNames(name, names[0] ?? ""));
      return `{${value.items.map((item, index) => (areNamedApart ? `${names[index]}:` : "") + keyOf(item)).sort()}}`;
    }
  }
}
