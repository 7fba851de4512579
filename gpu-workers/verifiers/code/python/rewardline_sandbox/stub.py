"""The prompt's code: what it offers to the program and the tests, and how a completion goes on from it."""

from __future__ import annotations
import __future__

import ast
import contextlib
import textwrap
from types import CodeType
from typing import Any

LAZY_ANNOTATIONS: int = __future__.annotations.compiler_flag
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
OFFERED = (ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign, ast.ClassDef, *FUNCTIONS)


def compiled(source: str | ast.Module, name: str, has_lazy_annotations: bool = False) -> CodeType:
    code: CodeType = compile(source, name, "exec", LAZY_ANNOTATIONS * has_lazy_annotations, dont_inherit=True)
    return code


def parse_stub(stub: str) -> list[ast.stmt]:
    """Empty for a prompt that is prose."""
    for body in ("", "\n        pass"):
        with contextlib.suppress(SyntaxError, ValueError):
            return ast.parse(stub + body).body
    return []


def is_blank(node: ast.AST) -> bool:
    def says_nothing(statement: ast.stmt) -> bool:
        is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        return is_docstring or isinstance(statement, (ast.Pass, ast.Raise))

    return isinstance(node, FUNCTIONS) and all(map(says_nothing, node.body))


def run_helpers(statements: list[ast.stmt], entry_point: str | None, namespace: dict[str, Any]) -> None:
    """Runs all but the entry point, so that a prompt's own version of that earns nothing."""
    for statement in statements:
        definitions = [node for node in ast.walk(statement) if isinstance(node, (ast.ClassDef, *FUNCTIONS))]
        if isinstance(statement, OFFERED) and all(node.name != entry_point for node in definitions):
            # An example may use what was left out.
            with contextlib.suppress(Exception):
                exec(compiled(ast.Module([statement], []), "prompt.py"), namespace)


def run_program(program: str, stub: str, entry_point: str | None, namespace: dict[str, Any]) -> None:
    statements = parse_stub(stub)
    is_indented = program.lstrip("\r\n")[:1] in (" ", "\t")
    alone = textwrap.dedent(program) if is_indented else program
    if ends_unfinished(statements) and f"def {entry_point}(" not in alone and (is_indented or not compiles(alone)):
        # A body may come with its indentation, without its first line's, or without any.
        for body in (program, "    " + program, textwrap.indent(program, "    ")):
            if compiles(whole := f"{stub.rstrip()}\n{body}"):
                return exec(compiled(whole, "solution.py"), namespace)
    code = compiled(alone, "solution.py")
    run_helpers(statements, entry_point, namespace)
    exec(code, namespace)


def ends_unfinished(statements: list[ast.stmt]) -> bool:
    last = statements[-1] if statements else None
    if isinstance(last, ast.ClassDef):
        return ends_unfinished(last.body)
    return isinstance(last, FUNCTIONS) and not isinstance(last.body[-1], ast.Return)


def compiles(source: str) -> bool:
    try:
        compiled(source, "solution.py")
    except (SyntaxError, ValueError):
        return False
    return True
