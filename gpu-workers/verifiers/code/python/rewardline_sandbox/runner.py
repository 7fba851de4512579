"""Finds and runs tests as unittest and pytest do. A class can inherit or gain tests, so its source is not enough."""

from __future__ import annotations

import importlib
import inspect
import sys
from typing import Any

from .values import TESTS_MODULE


def is_case(kind: type) -> bool:
    return "unittest" in sys.modules and issubclass(kind, sys.modules["unittest"].TestCase)


def tests_in_classes(namespace: dict[str, Any]) -> list[tuple[type, str]]:
    classes = [
        each for each in list(namespace.values()) if issubclass(type(each), type) and each.__module__ == TESTS_MODULE
    ]
    return [
        (kind, name)
        for kind in dict.fromkeys(classes)
        if is_case(kind) or (kind.__name__.startswith("Test") and "__init__" not in vars(kind))
        for name in dir(kind)
        if name.startswith("test") and inspect.isfunction(getattr(kind, name))
    ]


def run_function(function: Any) -> None:
    returned = function()
    if inspect.iscoroutine(returned):
        importlib.import_module("asyncio").run(returned)


def run_method(kind: type, name: str) -> None:
    if is_case(kind):
        return run_case(kind, name)
    instance = kind()
    for hook in ("setup_class", "setup_method"):
        if prepare := getattr(instance, hook, None):
            prepare(*[getattr(instance, name)][: len(inspect.signature(prepare).parameters)])
    run_function(getattr(instance, name))


def run_case(kind: type, name: str) -> None:
    unittest = sys.modules["unittest"]
    result = unittest.TestResult()
    unittest.TestSuite([kind(name)]).run(result)
    for _, trace in result.failures + result.errors:
        lines = [line for line in trace.splitlines()[1:] if line and not line.startswith(" ")]
        raise AssertionError(" ".join(lines).removeprefix("AssertionError: "))
    # A skip counts only by decorator, since the program could raise one.
    if result.skipped and not any(hasattr(each, "__unittest_skip__") for each in (kind, getattr(kind, name))):
        raise AssertionError("the test was skipped")
