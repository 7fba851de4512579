"""Finds the tests in a reference, and wraps each so that it is reported and can fail alone."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple, Union

from .stub import FUNCTIONS, compiled

DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]
CHECKING_CALL = re.compile(r"assert|raises$|fail$")
RUNNERS = {"unittest.main", "pytest.main"}
NAME_CHARACTERS = 240


class BrokenTests(BaseException):
    """The fault is the reference's, whatever the program."""


class Plan(NamedTuple):
    names: list[str]
    statements: list[CodeType]
    # Names that the tests use without defining them: those only ever followed by a dot, and the others.
    dotted_names: set[str]
    other_names: set[str]
    imports: list[ast.stmt]
    # Those that check nothing.
    classes: dict[str, ast.ClassDef]

    def sources_of(self, class_names: list[str]) -> tuple[str, ...]:
        """What the program needs to have classes of the tests."""
        wanted = [self.classes[name] for name in class_names if name in self.classes]
        return tuple(map(ast.unparse, [*self.imports, *wanted])) if wanted else ()

    def records_in(self, program: str) -> list[str]:
        """The classes that a program names and that only hold data, as a list's node does. Others may hold answers."""

        def holds_data(statement: ast.stmt) -> bool:
            return (
                isinstance(statement, (ast.AnnAssign, ast.Expr, ast.Pass)) or getattr(statement, "name", "")[:2] == "__"
            )

        return [name for name, each in self.classes.items() if name in program and all(map(holds_data, each.body))]


def plan_tests(tests: str | list[str], entry_point: str | None) -> Plan:
    sources = [tests] if isinstance(tests, str) else tests
    try:
        modules = [ast.parse(source.strip() if "\n" not in source.strip() else source) for source in sources]
        return Planner(modules, entry_point).plan(is_split=isinstance(tests, str))
    except (SyntaxError, ValueError, RecursionError) as error:
        raise BrokenTests(f"The tests are not valid Python: {error}.") from None


class Planner:
    def __init__(self, modules: list[ast.Module], entry_point: str | None) -> None:
        self._modules = modules
        self._entry_point = entry_point
        self._names: list[str] = []
        self._checking: set[str] = set()

    def plan(self, is_split: bool) -> Plan:
        nodes = [node for module in self._modules for node in ast.walk(module)]
        disarm_runners(nodes)
        top = [statement for module in self._modules for statement in module.body]
        called = {getattr(node.func, "id", "") for node in nodes if isinstance(node, ast.Call)}
        for module in self._modules:
            module.body = [as_assertion(statement) for statement in module.body]
            module.body += [call for statement in module.body for call in self._calls_of(statement, called)]
        self._wrap_tests({each.name: each for each in top if isinstance(each, FUNCTIONS)}, is_split)

        loads = [node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
        owners = {id(node.value) for node in nodes if isinstance(node, ast.Attribute)}
        free_names = {node.id for node in loads} - bound_names(nodes)
        other_names = free_names & {node.id for node in loads if id(node) not in owners}
        # One at a time, so that the rehearsal can go on after one that needs the program.
        parts = [ast.fix_missing_locations(ast.Module([each], [])) for module in self._modules for each in module.body]
        imports: list[ast.stmt] = [each for each in top if isinstance(each, (ast.Import, ast.ImportFrom))]
        classes = {
            each.name: each
            for each in top
            if isinstance(each, ast.ClassDef) and not any(map(self._is_check, ast.walk(each)))
        }
        statements = [compiled(part, "tests.py", has_lazy_annotations=True) for part in parts]
        return Plan(self._names, statements, free_names - other_names, other_names, imports, classes)

    def _wrap_tests(self, functions: dict[str, Function], is_split: bool) -> None:
        # HumanEval's check(candidate) holds many tests. A check(result, expected) is a part of one.
        holder = functions.get("check")
        if holder and is_split and self._entry_point and len(holder.args.args) == 1:
            del functions["check"]
            self._find_checking(
                {**functions, **{each.name: each for each in holder.body if isinstance(each, FUNCTIONS)}}
            )
            holder.body = self._each_wrapped(holder.body)
        else:
            self._find_checking(functions)
        for module in self._modules:
            if is_split:
                module.body = self._each_wrapped(module.body)
            elif any(map(self._checks, module.body)):
                module.body = [self._wrapped(module.body)]

    def _calls_of(self, statement: ast.stmt, called: set[str]) -> list[ast.stmt]:
        """What a test runner would call, where the tests do not call it themselves."""
        if not isinstance(statement, FUNCTIONS):
            return []
        name = statement.name
        if name in called or not (name == "check" or name.startswith("test")):
            return []
        if name == "check" and len(statement.args.args) == 1:
            if not self._entry_point:
                raise BrokenTests('The tests define check(candidate), so the reference needs an "entry_point".')
            return ast.parse(f"check({self._entry_point})").body
        if len(statement.args.args) > len(statement.args.defaults):
            raise BrokenTests(f"Nothing calls {name}, and it takes arguments. Call it in the tests.")
        return ast.parse(f"__run__({name})").body

    def _find_checking(self, functions: dict[str, Function]) -> None:
        count = -1
        while count != len(self._checking):
            count = len(self._checking)
            self._checking |= {name for name, each in functions.items() if any(map(self._is_check, ast.walk(each)))}

    def _is_check(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Assert):
            return not (isinstance(node.test, ast.Constant) and node.test.value)
        if isinstance(node, ast.Call):
            name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
            run = getattr(node.args[0], "id", "") if name == "__run__" else name
            return run in self._checking or bool(CHECKING_CALL.match(name))
        return isinstance(node, ast.Raise)

    def _checks(self, statement: ast.stmt) -> bool:
        return any(map(self._is_check, executed_nodes(statement)))

    def _each_wrapped(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        wrapped = []
        for statement in statements:
            if isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'":
                wrapped += self._each_wrapped(statement.body)
            else:
                wrapped.append(self._wrapped([statement]))
        return wrapped

    def _wrapped(self, statements: list[ast.stmt]) -> ast.stmt:
        checking = [statement for statement in statements if self._checks(statement)]
        if not checking:
            return statements[0]
        index = ast.Constant(len(self._names))
        self._names.append(re.sub(r"^__run__\((.*)\)$", r"\1", ast.unparse(checking[0])[:NAME_CHARACTERS]))
        begin, test = (ast.Call(ast.Name(name, ast.Load()), [index], []) for name in ("__is_wanted__", "__test__"))
        return ast.copy_location(ast.If(begin, [ast.With([ast.withitem(test)], statements)], []), statements[0])


def disarm_runners(nodes: list[ast.AST]) -> None:
    """We run the tests that these would, and report each."""
    imported = [(node.module, alias) for node in nodes if isinstance(node, ast.ImportFrom) for alias in node.names]
    runners = RUNNERS | {
        alias.asname or alias.name for module, alias in imported if f"{module}.{alias.name}" in RUNNERS
    }
    for node in nodes:
        is_named_main = isinstance(node, ast.Call) and "main" in (
            getattr(node.func, "attr", ""),
            getattr(node.func, "id", ""),
        )
        if isinstance(node, ast.Call) and is_named_main and ast.unparse(node.func) in runners:
            node.func, node.args, node.keywords = ast.Name("int", ast.Load()), [], []


def as_assertion(statement: ast.stmt) -> ast.stmt:
    """A bare comparison can only be meant as one."""
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Compare):
        return ast.copy_location(ast.Assert(statement.value), statement)
    return statement


def executed_nodes(node: ast.AST) -> Iterator[ast.AST]:
    if not isinstance(node, DEFINITIONS):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from executed_nodes(child)


def bound_names(nodes: list[ast.AST]) -> set[str]:
    names = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    names |= {node.name for node in nodes if isinstance(node, (*DEFINITIONS, ast.ExceptHandler)) and node.name}
    names |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return names | {(node.asname or node.name).partition(".")[0] for node in nodes if isinstance(node, ast.alias)}


def borrowed_builtins(plan: Plan, entry_point: str | None) -> set[str]:
    """The program may replace a builtin for the tests only if that is what it is asked to write, such as sum."""
    if entry_point:
        return {entry_point} & vars(builtins).keys()
    # With one name, that is what is tested. With more, replacing one of them could forge a result.
    return (
        plan.other_names & vars(builtins).keys()
        if len(plan.other_names) == 1 and not plan.dotted_names - {"math"}
        else set()
    )
