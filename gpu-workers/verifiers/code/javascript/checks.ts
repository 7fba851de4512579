// Finds the parts of the tests that check something.
import type { AnyNode } from "acorn";
import { declaredBy, isFunction, isVariable, walk, withoutExport } from "./syntax.ts";

const ASSERT_MODULE = /^(node:)?assert(\/strict)?$/;

/** `a.b.c` for that chain of names, with `require("assert")` read as `assert`. */
export function pathOf(node: AnyNode): string {
  if (node.type === "Identifier") return node.name;
  if (node.type === "MemberExpression" && node.property.type === "Identifier" && !node.computed) {
    return `${pathOf(node.object)}.${node.property.name}`;
  }
  const isRequire =
    node.type === "CallExpression" && node.callee.type === "Identifier" && node.callee.name === "require";
  const module = node.type === "ImportDeclaration" ? node.source : isRequire ? node.arguments[0] : undefined;
  return module?.type === "Literal" && ASSERT_MODULE.test(String(module.value)) ? "assert" : "";
}

export class Checks {
  /** `assert`, and the other names that it or its methods go by. */
  readonly #asserters = new Set(["assert"]);
  /** The functions, classes and objects of the tests that have a check in them. */
  readonly #helpers = new Set<string>();

  constructor(tree: AnyNode) {
    const declared: [string, AnyNode][] = [];
    walk(tree, (node) => {
      for (const each of declaredBy(node)) declared.push(each);
    });
    declared.sort(([, a], [, b]) => a.start - b.start);
    for (const [name, value] of declared) if (this.#isAsserter(value)) this.#asserters.add(name);
    const candidates = declared.filter(
      ([, value]) => isFunction(value) || /^(Class|Object|New|Identifier)/.test(value.type),
    );
    for (let known = -1; known < this.#helpers.size; ) {
      known = this.#helpers.size;
      for (const [name, value] of candidates) if (!this.#helpers.has(name) && this.isIn(value)) this.#helpers.add(name);
    }
  }

  #isAsserter(node: AnyNode): boolean {
    const path = pathOf(node);
    return path === "console.assert" || this.#asserters.has(path.split(".")[0] ?? "");
  }

  #isCheck(node: AnyNode, parent: AnyNode | undefined): boolean {
    if (node.type === "ThrowStatement") return true;
    if (node.type === "AssignmentExpression") return pathOf(node.left) === "process.exitCode";
    if (node.type !== "CallExpression") return isVariable(node, parent) && this.#helpers.has(node.name);
    const [code] = node.arguments;
    if (pathOf(node.callee) === "process.exit") return code !== undefined && !(code.type === "Literal" && !code.value);
    return this.#isAsserter(node.callee);
  }

  isIn(root: AnyNode): boolean {
    let isFound = false;
    walk(root, (node, parent) => {
      isFound ||= this.#isCheck(node, parent);
      return !isFound;
    });
    return isFound;
  }

  /** A statement that only names or stores a check runs none. */
  isTest(statement: AnyNode): boolean {
    if (/Declaration$/.test(withoutExport(statement).type)) return false;
    const expression = statement.type === "ExpressionStatement" ? statement.expression : undefined;
    const isStored =
      expression?.type === "AssignmentExpression" &&
      pathOf(expression.left) !== "process.exitCode" &&
      (isFunction(expression.right) || /^(Class|Object|Identifier)/.test(expression.right.type));
    return !isStored && this.isIn(statement);
  }

  /** Whether a function asserts something itself. One that can only fail is there in order not to be called. */
  assertsDirectly(callback: AnyNode): boolean {
    let isFound = false;
    walk(callback, (node) => {
      if (node.type === "CallExpression" && this.#isAsserter(node.callee)) {
        isFound ||= !/\b(fail|ifError)$/.test(pathOf(node.callee)) && node.arguments[0]?.type !== "Literal";
      }
      return node === callback || !isFunction(node);
    });
    return isFound;
  }
}
