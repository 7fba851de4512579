// Makes a completion's program into a function that the guest can run.
import type { AnyNode, Program } from "acorn";
import { formatCount } from "../../../../shared/limits.ts";
import type { Assertions } from "../language.ts";
import { Stop } from "./engine.ts";
import { HOOKS } from "./protocol.ts";
import { declaredBy, Edits, parseScript, rewriteModuleSyntax, variablesIn, withoutExport } from "./syntax.ts";

const MAX_CHARACTERS = 500_000;

export interface Parsed {
  source: string;
  tree: Program;
}

function attempt(source: string): Parsed | Stop {
  if (source.length > MAX_CHARACTERS) {
    return new Stop("error", `The program has more than ${formatCount(MAX_CHARACTERS)} characters.`);
  }
  try {
    return { source, tree: parseScript(source) };
  } catch (error) {
    return new Stop("error", String(error));
  }
}

function firstParsed(sources: string[]): Parsed | undefined {
  for (const source of sources) {
    const parsed = attempt(source);
    if (!(parsed instanceof Stop)) return parsed;
  }
  return undefined;
}

/** A stub usually ends inside the function that it asks for. One that is prose gives nothing. */
export function parseStub(stub: string): Parsed | undefined {
  return firstParsed([stub, `${stub}\n}`, `${stub}\n}}`, `${stub} {}`]);
}

function namesOf(statements: AnyNode[]): string[] {
  return statements.flatMap(declaredBy).map(([name]) => name);
}

function bodyOf({ source, tree }: Parsed): string {
  const edits = new Edits(source);
  const exported = rewriteModuleSyntax(tree.body, edits);
  for (const node of tree.body) {
    // Nothing else would hear of it if an async `main()` failed.
    if (node.type === "ExpressionStatement" && node.expression.type === "CallExpression") {
      edits.wrap(node.expression, `${HOOKS}.watch(`, ")");
    }
  }
  return `${edits}\n;${exported}`;
}

function functionOf(parsed: Parsed, outer = ""): string {
  const isModule = parsed.tree.body.some(({ type }) => type.startsWith("Import") || type.startsWith("Export"));
  const reader = `${HOOKS}.expose((${HOOKS}) => eval(${HOOKS}));`;
  const inner = `async function () {${isModule ? '"use strict";' : ""}${bodyOf(parsed)}${outer === "" ? "" : reader}}`;
  return `(function (${HOOKS}) {${outer}\nreturn (${inner}).call(${HOOKS}.exports); })`;
}

export function mainScript(text: string): string {
  const parsed = attempt(text);
  if (parsed instanceof Stop) throw parsed;
  return functionOf(parsed);
}

export function testedScript(text: string, { stub, entryPoint = "" }: Assertions): string {
  const alone = attempt(text);
  const given = stub ? parseStub(stub) : undefined;
  const isWhole = !(alone instanceof Stop) && (!given || standsAlone(alone, entryPoint));
  const parsed = (given && !isWhole && completed(stub, given, text, entryPoint)) || alone;
  if (parsed instanceof Stop) throw parsed;
  return functionOf(
    parsed,
    `;${given && parsed === alone ? helpersOf(given, entryPoint, namesOf(parsed.tree.body)) : ""}`,
  );
}

function standsAlone({ tree }: Parsed, entryPoint: string): boolean {
  if (tree.body.some(({ type }) => type === "ReturnStatement")) return false;
  const exports = (node: AnyNode): boolean =>
    node.type.startsWith("Export") ||
    (node.type === "ExpressionStatement" &&
      node.expression.type === "AssignmentExpression" &&
      variablesIn(node.expression.left).some((name) => ["module", "exports", "globalThis", entryPoint].includes(name)));
  return namesOf(tree.body).includes(entryPoint) || tree.body.some(exports);
}

/** Reads the text as the rest of the stub's function, with or without its closing brace. */
function completed(stub: string, given: Parsed, text: string, entryPoint: string): Parsed | undefined {
  const [, entry] = given.tree.body.flatMap(declaredBy).findLast(([name]) => name === entryPoint) ?? [];
  const isClosed = entry && entry.end <= stub.length && stub[entry.end - 1] === "}";
  const [head, tail] = isClosed ? [stub.slice(0, entry.end - 1), stub.slice(entry.end)] : [stub, ""];
  return firstParsed(["", "\n}", "\n}}"].map((closing) => `${head}\n${text}${closing}\n${tail}`));
}

/** What the stub declares beside the entry point, which a program need not repeat. */
function helpersOf({ source, tree }: Parsed, entryPoint: string, redeclared: string[]): string {
  return tree.body
    .filter((node) => {
      const names = namesOf([node]);
      return names.length > 0 && !names.some((name) => name === entryPoint || redeclared.includes(name));
    })
    .map((node) => {
      const { start, end } = withoutExport(node);
      const own = source.slice(start, end);
      return node.type === "ImportDeclaration" ? bodyOf({ source: own, tree: parseScript(own) }) : own;
    })
    .join(";\n");
}
