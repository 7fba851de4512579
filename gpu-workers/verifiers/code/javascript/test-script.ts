// Cuts the reference into tests. Each is wrapped where it stands, so scopes and the order of events stay as in Node.
import type { AnyNode, Program } from "acorn";
import { messageOf } from "../../../../shared/errors.ts";
import { brokenReference, excerpt } from "../../verifier.ts";
import type { Assertions } from "../language.ts";
import { Checks, pathOf } from "./checks.ts";
import { parseStub } from "./program-script.ts";
import { HOOKS } from "./protocol.ts";
import {
  declaredBy,
  Edits,
  isFunction,
  isVariable,
  parseScript,
  rewriteModuleSyntax,
  variablesIn,
  walk,
} from "./syntax.ts";

/** If these were taken from the program, it could make them do nothing. */
const FRAMEWORK = ["describe", "it", "test", "expect", "beforeEach", "afterEach"];
const MAKES_PROMISE = /\.(then|catch|finally|rejects|doesNotReject)$/;

export interface TestScript {
  source: string;
  /** A line for each test. */
  tests: string[];
  /** Every name that could be the program's. */
  names: string[];
  entryPoint: string | undefined;
}

interface Piece {
  source: string;
  tree: Program;
  edits: Edits;
}

function pieceOf(source: string, label: string): Piece {
  try {
    return { source, tree: parseScript(source), edits: new Edits(source) };
  } catch (error) {
    throw brokenReference(`${label} must be JavaScript. ${excerpt(messageOf(error), 200)}`);
  }
}

export function testScript({ tests: given, entryPoint, stub }: Assertions): TestScript {
  const isList = Array.isArray(given);
  const pieces = isList
    ? given.map((item, at) => pieceOf(item, `Item ${at + 1} of the tests`))
    : [pieceOf(given, "The tests")];
  const whole = (): Program => ({ ...parseScript(""), body: pieces.flatMap(({ tree }) => tree.body) });
  const checks = new Checks(whole());
  const calls = missingCalls(whole(), checks, entryPoint);
  if (isList) pieces.push(...calls.map((call) => pieceOf(call, "The tests")));
  else if (calls.length > 0) pieces[0] = pieceOf(`${given}\n;${calls.join("")}`, "The tests");
  const tree = whole();
  const names = namesIn(tree, entryPoint);

  const tests: string[] = [];
  function framed(text: string): [opening: string, closing: string] {
    const index = tests.push(text.slice(0, 400).replace(/\s+/g, " ").trim()) - 1;
    return [
      `;if (${HOOKS}.begin(${index})) try {`,
      `\n} catch (error) { ${HOOKS}.fail(error); } finally { ${HOOKS}.end(); }`,
    ];
  }
  const parts = pieces.map((piece) => {
    const { source, tree: own, edits } = piece;
    if (isList) shareDeclarations(piece);
    else for (const node of cut(own.body, own, checks)) edits.wrap(node, ...framed(source.slice(node.start, node.end)));
    rewriteModuleSyntax(own.body, edits, isList ? "var" : "const");
    watchCallbacks(piece, checks);
    const isTest = isList && own.body.some((node) => checks.isTest(node));
    return isTest ? framed(source).join(`${edits}`) : `${edits}`;
  });
  const body = parts.join("\n;");
  const helpers = trustedHelpers(stub, entryPoint);
  const source = `(function (${HOOKS}) {${helpers}\nreturn (async function () {${isList ? ";" : ""}${body}\n})(); })`;
  return { source, tests, names: [...new Set([...names, ...variablesIn(parseScript(helpers))])], entryPoint };
}

/** How often a name is used, other than to declare or export it. */
function usesOf(name: string, tree: AnyNode): number {
  let uses = 0;
  walk(tree, (node, parent) => {
    const isDeclared = parent && "id" in parent && parent.id === node;
    if (isVariable(node, parent) && node.name === name && !isDeclared) uses++;
    const isExport = node.type === "AssignmentExpression" && /^(module\.)?exports\b/.test(pathOf(node.left));
    return !isExport && node.type !== "ExportSpecifier";
  });
  return uses;
}

/** Datasets leave it to the harness to call `check`, and some of HumanEval-X's tests are never called. */
function missingCalls(tree: Program, checks: Checks, entryPoint: string | undefined): string[] {
  return tree.body.flatMap(declaredBy).flatMap(([name, value]) => {
    if (!/^(check$|test)/.test(name) || !isFunction(value) || !checks.isIn(value)) return [];
    if (usesOf(name, tree) > 0) return [];
    if (value.params.length === 0) return [`await ${name}();`];
    if (name !== "check") return [];
    if (!entryPoint) throw brokenReference('The tests define check(candidate), so the reference needs "entry_point".');
    return [`await check(${entryPoint});`];
  });
}

function namesIn(tree: Program, entryPoint: string | undefined): string[] {
  const declared = new Set([entryPoint]);
  const called = new Set<string>();
  walk(tree, (node) => {
    for (const [name] of declaredBy(node)) declared.add(name);
    if (isFunction(node)) for (const name of node.params.flatMap(variablesIn)) declared.add(name);
    // A function of the program may be called `test`, but it is not given a title and a body.
    const isCall = node.type === "CallExpression" && pathOf(node.callee) !== "";
    if (isCall && (pathOf(node.callee) === "expect" || node.arguments.some(isFunction)))
      called.add(pathOf(node.callee));
  });
  const borrowed = FRAMEWORK.find((name) => called.has(name) && !declared.has(name));
  if (borrowed) throw brokenReference(`The tests call ${borrowed}(), but there is no test framework. Use assert.`);
  return [...variablesIn(tree), ...(entryPoint ? [entryPoint] : [])];
}

/** The statements that are tests. A function that is called in one place only, as `check` is, is cut as well. */
function cut(statements: AnyNode[], tree: Program, checks: Checks, isTop = true): AnyNode[] {
  const functions = new Map(isTop ? statements.flatMap(declaredBy) : []);
  return statements.flatMap((statement) => {
    if (!checks.isTest(statement)) return [];
    const expression = statement.type === "ExpressionStatement" ? statement.expression : undefined;
    const call = expression?.type === "AwaitExpression" ? expression.argument : expression;
    if (!isTop || call?.type !== "CallExpression" || call.arguments.some((each) => each.type !== "Identifier")) {
      return [statement];
    }
    const name = pathOf(call.callee);
    const callee = functions.has(name) && usesOf(name, tree) === 1 ? functions.get(name) : call.callee;
    const body = callee && isFunction(callee) && callee.body.type === "BlockStatement" ? callee.body.body : [];
    const inner = cut(body, tree, checks, false);
    return inner.length > 0 ? inner : [statement];
  });
}

/** Items of a list see what earlier ones declared, and may declare a name again. */
function shareDeclarations({ tree, edits }: Piece): void {
  for (const node of tree.body) {
    if (node.type === "VariableDeclaration") edits.replace(node.start, node.start + node.kind.length, "var");
    if (node.type === "ClassDeclaration") edits.wrap(node, `var ${node.id.name} = `, ";");
  }
}

/** QuickJS tells no one of a rejection that nothing handles, nor of a callback that is never called. */
function watchCallbacks({ tree, edits }: Piece, checks: Checks): void {
  walk(tree, (node, parent) => {
    if (node.type === "CallExpression") {
      const isDropped = parent?.type === "ExpressionStatement" || parent?.type === "UnaryExpression";
      if (isDropped || MAKES_PROMISE.test(pathOf(node.callee))) edits.wrap(node, `${HOOKS}.watch(`, ")");
    }
    if (!isFunction(node) || node.generator || !parent) return;
    const isMethod =
      parent.type === "MethodDefinition" || (parent.type === "Property" && (parent.method || parent.kind !== "init"));
    const asserts = checks.assertsDirectly(node);
    if (isMethod || !(node.async || asserts)) return;
    const closing = `, ${node.async}, ${asserts})`;
    if (node.type !== "FunctionDeclaration") edits.wrap(node, `(${HOOKS}.watchFunction(`, `${closing})`);
    else if (node.id && (parent.type === "Program" || parent.type === "BlockStatement")) {
      const first = parent.body.find((each) => !("directive" in each)) ?? node;
      edits.insert(first.start, `;${node.id.name} = ${HOOKS}.watchFunction(${node.id.name}${closing};`);
    }
  });
}

/** Tests that call a finished function of the prompt get the prompt's, which the program cannot replace. */
function trustedHelpers(stub: string, entryPoint: string | undefined): string {
  const { source = "", tree } = (stub && parseStub(stub)) || {};
  const isFinished = ([name, value]: [string, AnyNode]): boolean => {
    if (name === entryPoint || !isFunction(value) || value.end > stub.length) return false;
    const [first] = value.body.type === "BlockStatement" ? value.body.body : [value.body];
    return first !== undefined && first.type !== "ThrowStatement";
  };
  const finished = (tree?.body ?? []).flatMap(declaredBy).filter(isFinished);
  return finished.map(([name, { start, end }]) => `var ${name} = ${source.slice(start, end)};`).join("\n");
}
