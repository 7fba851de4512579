"""The prompt's code: what it offers to the program and the tests, and how a completion goes on from it."""

from __future__ import annotations

import ast
import contextlib
import textwrap
from types import CodeType
from typing import Any

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
OFFERED = (ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign, ast.ClassDef, *FUNCTIONS)


def compiled(source: str | ast.Module, name: str) -> CodeType:
    return compile(source, name, "exec", dont_inherit=True)


def parse_stub(stub: str) -> list[ast.stmt]:
    """Empty for a prompt that is prose."""
    for body in ("", "\n        pass"):
        with contextlib.suppress(SyntaxError, ValueError):
            return ast.parse(stub + body).body
    return []


def run_helpers(statements: list[ast.stmt], entry_point: str | None, namespace: dict[str, Any]) -> None:
    """Runs all but what the program is to write, so a prompt's own version of that earns nothing."""

    def is_to_write(node: ast.AST) -> bool:
        if not isinstance(node, FUNCTIONS):
            return False
        return node.name == entry_point or all(
            isinstance(each, (ast.Pass, ast.Raise))
            or isinstance(getattr(each, "value", None), ast.Constant)
            and isinstance(each, ast.Expr)
            for each in node.body
        )

    for statement in statements:
        if isinstance(statement, OFFERED) and not any(map(is_to_write, ast.walk(statement))):
            # An example may use what was left out.
            with contextlib.suppress(Exception):
                exec(compiled(ast.Module([statement], []), "prompt.py"), namespace)


def run_program(program: str, stub: str, entry_point: str | None, namespace: dict[str, Any]) -> None:
    statements = parse_stub(stub)
    is_indented = program.lstrip("\r\n")[:1] in (" ", "\t")
    alone = textwrap.dedent(program) if is_indented else program
    last = statements[-1] if statements else None
    while isinstance(last, ast.ClassDef):
        last = last.body[-1]
    is_unfinished = isinstance(last, FUNCTIONS) and not isinstance(last.body[-1], ast.Return)
    if is_unfinished and f"def {entry_point}(" not in alone:
        # A body may come with its indentation, without its first line's, or without any.
        bodies = (
            [program]
            if is_indented
            else []
            if compiles(alone)
            else ["    " + program, textwrap.indent(program, "    ")]
        )
        for body in bodies:
            if compiles(whole := f"{stub.rstrip()}\n{body}"):
                return exec(compiled(whole, "solution.py"), namespace)
    code = compiled(alone, "solution.py")
    run_helpers(statements, entry_point, namespace)
    exec(code, namespace)


def compiles(source: str) -> bool:
    try:
        compiled(source, "solution.py")
    except (SyntaxError, ValueError):
        return False
    return True
