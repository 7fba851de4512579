import { type AnyNode, type CallExpression, type MemberExpression, parse } from "acorn";
import { messageOf } from "../errors.ts";
import { FUNCTIONS, OPERATORS, type Scalar, STATISTICS } from "./functions.ts";

export const FACTS = ["tokens", "characters", "turns", "tool_calls", "finish_reason", "metadata", "params"] as const;
export type Fact = (typeof FACTS)[number];

type Form =
  | { kind: "literal"; value: Scalar }
  | { kind: "component"; name: string; path: string[] }
  | { kind: "fact"; name: Fact; path: string[] }
  | { kind: "value"; name: string }
  | { kind: "apply"; name: string; parts: Term[] }
  | { kind: "if"; parts: [test: Term, yes: Term, no: Term] }
  | { kind: "and" | "or"; parts: [first: Term, second: Term] }
  | { kind: "fallback"; parts: [wanted: Term, otherwise: Term] }
  | { kind: "has"; parts: [Term] }
  | { kind: "group"; statistic: string; parts: [of: Term, where: Term] };

/** A part of a formula, with its own text. */
export type Term = Form & { text: string; start: number };

export interface Names {
  components: string[];
  values: string[];
}

export class FormulaMistake extends Error {
  /** Counts characters from 0. */
  readonly position: number;

  constructor(problem: string, position: number) {
    super(problem);
    this.position = position;
  }
}

const RESULT_FIELDS = ["score", "passed", "steps", "truncated", "components", "details"];
const COMPARISONS = new Set(["<", "<=", ">", ">=", "==", "!="]);
const LOGICAL = { "&&": "and", "||": "or", "??": "fallback" } as const;
const MAX_DEPTH = 64;

/** The syntax is a part of JavaScript's expressions. Nothing is ever run as JavaScript. */
export function parseFormula(source: string, names: Names): Term {
  let statements: AnyNode[];
  try {
    statements = parse(source, { ecmaVersion: 2022, sourceType: "script", preserveParens: true }).body;
  } catch (error) {
    const hint = /\b(and|or|not|if|else)\b/.test(source) ? "; write &&, ||, ! and test ? yes : no" : "";
    const problem =
      error instanceof SyntaxError
        ? messageOf(error)
            .replace(/ \(\d+:\d+\)$/, "")
            .toLowerCase()
        : "it is nested too deeply";
    throw new FormulaMistake(problem + hint, (error as { pos?: number }).pos ?? 0);
  }
  const [first, second] = statements;
  if (first?.type !== "ExpressionStatement" || second)
    throw new FormulaMistake("expected one expression", (second ?? first)?.start ?? 0);
  // In JavaScript it starts a comment, which would quietly drop the divisor.
  const floorDivision = source.replace(/"[^"]*"|'[^']*'/g, (text) => " ".repeat(text.length)).search(/\/\/|<!--|-->/);
  if (floorDivision !== -1)
    throw new FormulaMistake("this is no operator; for a whole quotient write floor(a / b)", floorDivision);
  return new Reader(source, names).term(first.expression, 0);
}

class Reader {
  readonly #source: string;
  readonly #names: Names;

  constructor(source: string, names: Names) {
    this.#source = source;
    this.#names = names;
  }

  term(node: AnyNode, depth: number): Term {
    if (depth > MAX_DEPTH) throw new FormulaMistake(`it is nested more than ${MAX_DEPTH} deep`, node.start);
    return this.#placed(
      node,
      this.#form(node, (part) => this.term(part, depth + 1)),
    );
  }

  #placed({ start, end }: AnyNode, form: Form): Term {
    return { ...form, text: this.#source.slice(start, end), start };
  }

  #form(node: AnyNode, term: (part: AnyNode) => Term): Form {
    const literal = (value: Scalar): Term => this.#placed(node, { kind: "literal", value });
    switch (node.type) {
      case "ParenthesizedExpression":
        return term(node.expression);
      case "Literal":
        if (typeof node.value === "string" || typeof node.value === "boolean" || Number.isFinite(node.value))
          return literal(node.value as Scalar);
        throw new FormulaMistake("this is not a value; to ask whether x has one, write has(x)", node.start);
      case "Identifier":
      case "MemberExpression":
        return this.#reference(node, term);
      case "ArrayExpression":
        return {
          kind: "apply",
          name: "[,]",
          parts: node.elements.map((item) =>
            term(item ?? { type: "EmptyStatement", start: node.start, end: node.end }),
          ),
        };
      case "ConditionalExpression":
        return { kind: "if", parts: [term(node.test), term(node.consequent), term(node.alternate)] };
      case "LogicalExpression":
        return { kind: LOGICAL[node.operator], parts: [term(node.left), term(node.right)] };
      case "UnaryExpression":
        if (node.operator === "!") return { kind: "apply", name: "!", parts: [term(node.argument)] };
        if (node.operator === "-" || node.operator === "+")
          return { kind: "apply", name: node.operator, parts: [literal(0), term(node.argument)] };
        break;
      case "BinaryExpression": {
        const name = node.operator.replace(/(?<=^[=!]=)=$/, "");
        const position = this.#source.indexOf(node.operator, node.left.end);
        if (!OPERATORS.has(name))
          throw new FormulaMistake(`there is no operator ${name}${name === "^" ? "; a power is **" : ""}`, position);
        if (COMPARISONS.has(name) && node.left.type === "BinaryExpression" && COMPARISONS.has(node.left.operator)) {
          throw new FormulaMistake("comparisons do not chain; join them with &&", position);
        }
        return { kind: "apply", name, parts: [term(node.left), term(node.right)] };
      }
      case "CallExpression":
        return this.#call(node, node.arguments.map(term), literal(true));
    }
    throw new FormulaMistake(
      node.type === "AssignmentExpression" ? "to compare, write ==" : "a formula cannot have this",
      node.start,
    );
  }

  #call({ callee, start }: CallExpression, parts: Term[], always: Term): Form {
    const name = this.#source.slice(callee.start, callee.end);
    const takes = ([least, most]: [number, number]): void => {
      const count = most === least ? least : most === Infinity ? `at least ${least}` : `${least} or ${most}`;
      if (parts.length < least || parts.length > most)
        throw new FormulaMistake(`${name} takes ${count} arguments, not ${parts.length}`, start);
    };
    const statistic = name.slice("group_".length);
    const [first = always, second = always] = parts;
    if (name.startsWith("group_") && Object.hasOwn(STATISTICS, statistic)) {
      takes(statistic === "count" ? [0, 1] : [1, 2]);
      return { kind: "group", statistic, parts: [first, second] };
    }
    const arity = name === "has" ? ([1, 1] as [number, number]) : FUNCTIONS.get(name)?.arity;
    if (!arity) {
      const known = [...FUNCTIONS.keys(), "has", ...Object.keys(STATISTICS).map((each) => `group_${each}`)];
      throw new FormulaMistake(`there is no function ${name.slice(0, 64)}; there are ${known.join(", ")}`, start);
    }
    takes(arity);
    return name === "has" ? { kind: "has", parts: [first] } : { kind: "apply", name, parts };
  }

  #reference(node: AnyNode, term: (part: AnyNode) => Term): Form {
    const path: string[] = [];
    let root = node;
    for (; root.type === "MemberExpression"; root = root.object) {
      const key = keyOf(root);
      if (key !== undefined) path.unshift(key);
      else if (root === node) return { kind: "apply", name: "[]", parts: [term(root.object), term(root.property)] };
      else break;
    }
    const { components, values } = this.#names;
    const name = root.type === "Identifier" ? root.name : undefined;
    if (name === undefined) throw new FormulaMistake("only a name has fields", root.end);
    if (components.includes(name)) {
      if (RESULT_FIELDS.includes(path[0] ?? "score"))
        return { kind: "component", name, path: path.length > 0 ? path : ["score"] };
      throw new FormulaMistake(`a component has no ${path[0]}; it has ${RESULT_FIELDS.join(", ")}`, root.end + 1);
    }
    const fact = values.includes(name) ? undefined : FACTS.find((each) => each === name);
    const hasFields = fact === "metadata" || fact === "params";
    if (!fact && !values.includes(name) && name !== "components") {
      throw new FormulaMistake(
        `${name.slice(0, 64)} is unknown; the names are ${[...components, ...values, ...FACTS].join(", ")}`,
        root.start,
      );
    }
    if (hasFields !== path.length > 0)
      throw new FormulaMistake(hasFields ? `name a field of ${name}` : `${name} has no fields`, root.start);
    if (fact) return { kind: "fact", name: fact, path };
    if (values.includes(name)) return { kind: "value", name };
    return {
      kind: "apply",
      name: "[,]",
      parts: components.map((each) => this.#placed(root, { kind: "component", name: each, path: ["score"] })),
    };
  }
}

/** Undefined for a place in a list. */
function keyOf({ computed, property }: MemberExpression): string | undefined {
  if (!computed) return property.type === "Identifier" ? property.name : undefined;
  return property.type === "Literal" && typeof property.value === "string" ? property.value : undefined;
}

export function* termsIn(term: Term): Generator<Term> {
  yield term;
  if ("parts" in term) for (const part of term.parts) yield* termsIn(part);
}

/** What `term ?? x` or `has(term)` asks about by name: the term, or each choice of `a ?? b`, or the list of `a[0]`. */
export function subjectsOf(term: Term): Term[] {
  if (term.kind === "fallback") return term.parts.flatMap(subjectsOf);
  return term.kind === "apply" && term.name === "[]" ? subjectsOf(term.parts[0] as Term) : [term];
}
