"""Runs a reference's statements and tests. What stands for the program is left to a subclass."""

from __future__ import annotations

import abc
import ast
import builtins
import contextlib
import importlib
import importlib.util
import json
import os
import sys
from types import ModuleType
from typing import Any, NoReturn

from .plan import borrowed_builtins, plan_tests
from .runner import run_function, run_method, tests_in_classes
from .stub import is_blank, parse_stub, run_helpers
from .values import TESTS_MODULE

REPORT = 5
USUAL_ALIASES = {"np": "numpy", "pd": "pandas"}
# Tests often count on the program to have imported these.
USUAL_NAMES = dict.fromkeys(["isclose", "sqrt", "inf", "pi"], "math") | dict.fromkeys(
    ["Counter", "deque"], "collections"
)


def report(**event: Any) -> None:
    os.write(REPORT, f"{json.dumps(event)}\n".encode())


def stop(status: int = 0, **event: Any) -> NoReturn:
    """At once, since the tests may catch any exception."""
    report(**event)
    os._exit(status)


class Builtins(dict[str, Any]):
    """The last place where the tests look a name up, so the program replaces nothing of theirs or of Python's."""

    find: Any = None

    def __missing__(self, name: str) -> Any:
        if not self.find or name.startswith("__"):
            raise KeyError(name)
        return self.find(name)


class Suite(abc.ABC):
    def __init__(self, job: Any) -> None:
        self.entry_point: str | None = job.get("entry_point")
        self.plan = plan_tests(job["tests"], self.entry_point)
        sys.modules[TESTS_MODULE] = ModuleType(TESTS_MODULE)
        self.namespace = vars(sys.modules[TESTS_MODULE])
        known = self.namespace["__builtins__"] = Builtins(vars(builtins))
        # What the stub leaves blank is the program's to write.
        whole = [each for each in parse_stub(job["stub"]) if not any(map(is_blank, ast.walk(each)))]
        run_helpers(whole, self.entry_point, self.namespace)
        known.find = self._find
        known.update(__test__=self.test, __is_wanted__=self.is_wanted, __run__=run_function)
        for name in borrowed_builtins(self.plan, self.entry_point):
            del known[name]
        solution = sys.modules["solution"] = ModuleType("solution")
        vars(solution).update(__all__=[], __getattr__=self._attribute)

    @abc.abstractmethod
    def of_program(self, name: str) -> Any: ...

    @abc.abstractmethod
    def is_wanted(self, index: int) -> bool: ...

    @abc.abstractmethod
    def test(self, index: int) -> contextlib.AbstractContextManager[None]: ...

    @abc.abstractmethod
    def on_setup_error(self, error: BaseException) -> None: ...

    def run(self) -> list[str]:
        """Returns the names of all the tests."""
        for statement in self.plan.statements:
            try:
                exec(statement, self.namespace)
            except BaseException as error:
                if isinstance(error, SystemExit) and not error.code:
                    break
                self.on_setup_error(error)
        methods = tests_in_classes(self.namespace)
        for index, (kind, name) in enumerate(methods, len(self.plan.names)):
            if self.is_wanted(index):
                with self.test(index):
                    run_method(kind, name)
        return self.plan.names + [f"{kind.__name__}.{name}" for kind, name in methods]

    def _find(self, name: str) -> Any:
        """What the tests use without importing it is the real thing, whatever the program calls by its name."""
        module = USUAL_ALIASES.get(name, name)
        if name != self.entry_point:
            if name in self.plan.dotted_names and importlib.util.find_spec(module):
                return importlib.import_module(module)
            # With no entry point, a Counter may be what is asked for.
            if name in USUAL_NAMES and (self.entry_point or name == "isclose"):
                return getattr(importlib.import_module(USUAL_NAMES[name]), name)
        return self.of_program(name)

    def _attribute(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self.of_program(name)
