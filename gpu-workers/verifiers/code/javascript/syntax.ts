// Reading and rewriting JavaScript. Tests and programs both run as the body of an async function.
import { type AnyNode, type Program, parse } from "acorn";
import { HOOKS } from "./protocol.ts";

export function parseScript(source: string): Program {
  return parse(source, {
    ecmaVersion: "latest",
    allowReturnOutsideFunction: true,
    allowAwaitOutsideFunction: true,
    allowImportExportEverywhere: true,
  });
}

export function isFunction(node: AnyNode): node is Extract<AnyNode, { params: unknown }> {
  return "params" in node;
}

/** Visits parents before children. It goes no deeper where `visit` returns false. */
export function walk(root: AnyNode, visit: (node: AnyNode, parent: AnyNode | undefined) => unknown): void {
  const stack: [AnyNode, AnyNode | undefined][] = [[root, undefined]];
  for (let next = stack.pop(); next; next = stack.pop()) {
    const [node, parent] = next;
    if (visit(node, parent) === false) continue;
    for (const child of Object.values(node).flat()) if (typeof child?.type === "string") stack.push([child, node]);
  }
}

/** Whether an identifier is a variable, and not the name of a property. */
export function isVariable(
  node: AnyNode,
  parent: AnyNode | undefined,
): node is Extract<AnyNode, { type: "Identifier" }> {
  if (node.type !== "Identifier") return false;
  if (parent?.type === "MemberExpression") return parent.computed || parent.object === node;
  return !parent || !("key" in parent) || ("computed" in parent && parent.computed) || parent.value === node;
}

export function variablesIn(root: AnyNode): string[] {
  const names = new Set<string>();
  walk(root, (node, parent) => void (isVariable(node, parent) && names.add(node.name)));
  return [...names];
}

export function withoutExport(statement: AnyNode): AnyNode {
  return ("declaration" in statement && statement.declaration) || statement;
}

/** What a statement declares, each name with the node that gives its value. */
export function declaredBy(statement: AnyNode): [name: string, value: AnyNode][] {
  const node = withoutExport(statement);
  if (node.type === "FunctionDeclaration" || node.type === "ClassDeclaration")
    return node.id ? [[node.id.name, node]] : [];
  if (node.type === "ImportDeclaration") return node.specifiers.map(({ local }) => [local.name, node]);
  if (node.type !== "VariableDeclaration") return [];
  return node.declarations.flatMap(({ id, init }) =>
    variablesIn(id).map((name): [string, AnyNode] => [name, init ?? id]),
  );
}

/** Changes to a source, by the places in the original. Of two wraps of one node, the earlier is the outer. */
export class Edits {
  readonly source: string;
  readonly #places = new Map<number, { closing: string; opening: string; skipTo: number }>();

  constructor(source: string) {
    this.source = source;
    if (source.startsWith("#!")) this.replace(0, 2, "//");
  }

  #at(place: number): { closing: string; opening: string; skipTo: number } {
    const edit = this.#places.get(place) ?? { closing: "", opening: "", skipTo: place };
    this.#places.set(place, edit);
    return edit;
  }

  wrap({ start, end }: { start: number; end: number }, opening: string, closing: string): void {
    this.#at(start).opening += opening;
    this.#at(end).closing = closing + this.#at(end).closing;
  }

  /** Puts a statement between those that end and those that start at a place. */
  insert(place: number, statement: string): void {
    this.#at(place).opening = statement + this.#at(place).opening;
  }

  replace(start: number, end: number, text: string): void {
    this.#at(start).opening += text;
    this.#at(start).skipTo = end;
  }

  toString(): string {
    let [text, done] = ["", 0];
    for (const [place, { closing, opening, skipTo }] of [...this.#places].sort(([a], [b]) => a - b)) {
      text += this.source.slice(done, Math.max(done, place)) + closing + opening;
      done = Math.max(done, skipTo);
    }
    return text + this.source.slice(done);
  }
}

/** Turns `import` and `export` into CommonJS. Gives what must run at the end, where every export has its value. */
export function rewriteModuleSyntax(statements: AnyNode[], edits: Edits, keyword = "const"): string {
  const nameOf = (node: AnyNode): string =>
    JSON.stringify(node.type === "Identifier" ? node.name : "value" in node && node.value);
  let exported = "";
  for (const node of statements) {
    if (node.type === "ImportDeclaration") {
      const module = `${HOOKS}.import(${nameOf(node.source)})`;
      const bindings = node.specifiers.map((each) => {
        const key = each.type === "ImportSpecifier" ? nameOf(each.imported) : '"default"';
        return `${keyword} ${each.local.name} = ${module}${each.type === "ImportNamespaceSpecifier" ? "" : `[${key}]`};`;
      });
      edits.replace(node.start, node.end, `;${bindings.join("")}`);
    } else if (node.type === "ExportNamedDeclaration") {
      edits.replace(node.start, node.declaration?.start ?? node.end, ";");
      for (const [name] of declaredBy(node)) exported += `${HOOKS}.exports.${name} = ${name};`;
      for (const { local, exported: as } of node.specifiers) {
        if (local.type === "Identifier") exported += `${HOOKS}.exports[${nameOf(as)}] = ${local.name};`;
      }
    } else if (node.type === "ExportDefaultDeclaration") {
      const [name] = declaredBy(node)[0] ?? [];
      if (name) exported += `${HOOKS}.exports.default = ${name};`;
      else edits.wrap(node, "", ";");
      const end = name ? node.declaration.start : edits.source.indexOf("default", node.start) + "default".length;
      edits.replace(node.start, end, name ? ";" : `;${HOOKS}.exports.default =`);
    }
  }
  return exported;
}
