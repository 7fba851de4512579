"""Finds the tests in a reference, and wraps each so that it is reported and can fail alone."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

from .stub import FUNCTIONS, compiled

DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
CHECKING_CALL = re.compile(r"assert|raises$|fail$|__run__$")
RUNNERS = {"unittest.main", "pytest.main"}
NAME_CHARACTERS = 240


class BrokenTests(BaseException):
    """The fault is the reference's, whatever the program."""


class Plan(NamedTuple):
    names: list[str]
    parts: list[CodeType]
    # Names that the tests use without defining them: those only ever followed by a dot, and the others.
    dotted_names: set[str]
    other_names: set[str]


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
        for node in nodes:
            if (
                isinstance(node, ast.Call)
                and isinstance(node.func, ast.Attribute)
                and ast.unparse(node.func) in RUNNERS
            ):
                node.func, node.args, node.keywords = ast.Name("int", ast.Load()), [], []
        loads = [node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
        used = {node.id for node in loads}
        definitions = {
            each.name: each for module in self._modules for each in module.body if isinstance(each, DEFINITIONS)
        }
        for module in self._modules:
            module.body = [as_assertion(statement) for statement in module.body]
            module.body += [call for statement in module.body for call in self._calls_of(statement, used)]

        opened = (
            definitions.pop("check") if is_split and isinstance(definitions.get("check"), ast.FunctionDef) else None
        )
        # HumanEval's check(candidate) holds many tests. A check(result, expected) is a part of one.
        if opened and not (self._entry_point and isinstance(opened, ast.FunctionDef) and len(opened.args.args) == 1):
            definitions["check"], opened = opened, None
        inner = {each.name: each for each in (opened.body if opened else []) if isinstance(each, DEFINITIONS)}
        self._find_checking({**definitions, **inner})
        if opened:
            opened.body = [self._wrapped([statement]) for statement in opened.body]
        for module in self._modules:
            if is_split:
                module.body = self._each_wrapped(module.body)
            elif any(map(self._checks, module.body)):
                module.body = [self._wrapped(module.body)]

        owners = {id(node.value) for node in nodes if isinstance(node, ast.Attribute)}
        other_names = {node.id for node in loads if id(node) not in owners} - bound_names(nodes)
        parts = [compiled(ast.fix_missing_locations(module), "tests.py") for module in self._modules]
        return Plan(self._names, parts, used - bound_names(nodes) - other_names, other_names)

    def _calls_of(self, statement: ast.stmt, used: set[str]) -> list[ast.stmt]:
        """What a test runner would call, where the tests do not call it themselves."""
        if not isinstance(statement, DEFINITIONS):
            return []
        name = statement.name
        if isinstance(statement, ast.ClassDef):
            methods = [
                each.name for each in statement.body if isinstance(each, FUNCTIONS) and each.name.startswith("test")
            ]
            return ast.parse("\n".join(f"__run__({name}, {method!r})" for method in methods)).body
        if name in used or not (name == "check" or name.startswith("test")):
            return []
        if name == "check" and len(statement.args.args) == 1:
            if not self._entry_point:
                raise BrokenTests('The tests define check(candidate), so the reference needs an "entry_point".')
            return ast.parse(f"check({self._entry_point})").body
        if len(statement.args.args) > len(statement.args.defaults):
            raise BrokenTests(f"Nothing calls {name}, and it takes arguments. Call it in the tests.")
        return ast.parse(f"__run__({name})").body

    def _find_checking(self, definitions: dict[str, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef]) -> None:
        count = -1
        while count != len(self._checking):
            count = len(self._checking)
            self._checking |= {name for name, each in definitions.items() if any(map(self._is_check, ast.walk(each)))}
            # Making an instance of a helper class is not a test.
            self._checking -= {name for name, each in definitions.items() if isinstance(each, ast.ClassDef)}

    def _is_check(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Assert):
            return not (isinstance(node.test, ast.Constant) and node.test.value)
        if isinstance(node, ast.Call):
            name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
            # A test function that only calls check() stands for the tests in there.
            if name == "__run__" and len(node.args) == 1:
                return getattr(node.args[0], "id", "") in self._checking
            return name in self._checking or bool(CHECKING_CALL.match(name))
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
