"""Runs the tests in a cell of their own, and reports each as a line of JSON. The program cannot reach any of it."""

from __future__ import annotations

import builtins
import contextlib
import importlib
import importlib.util
import inspect
import json
import os
import reprlib
import sys
import time
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NoReturn

from .handle import Handle
from .link import TESTS_MODULE, Link
from .plan import BrokenTests, borrowed_builtins, plan_tests
from .stub import parse_stub, run_helpers

CHANNEL, JOB, REPORT = 3, 4, 5
PROGRAM_GONE = 3
USUAL_ALIASES = {"np": "numpy", "pd": "pandas"}
MESSAGE_CHARACTERS = 400


def report(**event: Any) -> None:
    os.write(REPORT, f"{json.dumps(event)}\n".encode())


def stop(status: int = 0, **event: Any) -> NoReturn:
    """At once, since the tests may catch any exception."""
    report(**event)
    os._exit(status)


class Judge:
    def __init__(self, job: Any) -> None:
        self._job = job
        self._plan = plan_tests(job["tests"], job.get("entry_point"))
        self._decided = set(job["decided"])
        self._is_loaded = self._was_called = False
        sys.modules[TESTS_MODULE] = ModuleType(TESTS_MODULE)
        self._namespace = vars(sys.modules[TESTS_MODULE])
        self._link = Link(CHANNEL, self._namespace)
        self._link.on_call = self._note_call

    def run(self) -> None:
        report(plan=self._plan.names if self._job["program"] is None else [])
        entry_point = self._job.get("entry_point")
        known = Builtins(vars(builtins))
        self._namespace["__builtins__"] = known
        run_helpers(parse_stub(self._job["stub"]), entry_point, self._namespace)
        known.find = self._find
        known.update(__test__=self._test, __is_wanted__=lambda index: index not in self._decided, __run__=run_test)
        for name in borrowed_builtins(self._plan, entry_point):
            del known[name]
        solution = sys.modules["solution"] = ModuleType("solution")
        vars(solution).update(__all__=[], __getattr__=self._attribute)
        try:
            for part in self._plan.parts:
                exec(part, self._namespace)
        except BaseException as error:
            stop(setup=self._failure(error, is_setup=True))
        self._stop_if_gone()
        stop(done=True)

    def _load(self) -> None:
        if self._is_loaded:
            return
        if self._job["program"] is None:
            stop(done=True)
        self._is_loaded = True
        report(loading=True)
        try:
            self._link.ask("load", self._job["program"], self._job["stub"], self._job.get("entry_point"))
        except BaseException as error:
            stop(setup={**self._failure(error), "status": "memory" if isinstance(error, MemoryError) else "error"})
        report(loading=False)

    def _note_call(self) -> None:
        if not self._was_called:
            self._was_called = True
            report(called=True)

    def _of_program(self, name: str) -> list[Any]:
        self._load()
        return list(self._link.ask("global", name, name == self._job.get("entry_point")))

    def _find(self, name: str) -> Any:
        """A module that the tests use without importing is the real one, whatever the program calls by its name."""
        module = USUAL_ALIASES.get(name, name)
        if (
            name in self._plan.dotted_names
            and name != self._job.get("entry_point")
            and importlib.util.find_spec(module)
        ):
            return importlib.import_module(module)
        for value in self._of_program(name):
            return value
        raise NameError(f"the program does not define {name!r}")

    def _attribute(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._find(name)

    @contextlib.contextmanager
    def _test(self, index: int) -> Iterator[None]:
        self._load()
        self._link.last_results = []
        report(begin=index)
        started_at, outcome = time.perf_counter(), {"status": "passed"}
        try:
            yield
        except BaseException as error:
            outcome = self._failure(error)
        self._stop_if_gone()
        report(end=index, time_ms=1000 * (time.perf_counter() - started_at), **outcome)
        if outcome["status"] == "memory":
            stop(paused=True)

    def _stop_if_gone(self) -> None:
        if self._link.is_gone:
            stop(PROGRAM_GONE, gone=True)

    def _failure(self, error: BaseException, is_setup: bool = False) -> dict[str, str]:
        self._stop_if_gone()
        raised, lines = self._link.raised or (None, [])
        text = f"{type(error).__name__}: {error}".rstrip(": ")[:MESSAGE_CHARACTERS]
        if isinstance(error, BrokenTests):
            stop(broken=str(error))
        is_tests_own = isinstance(error, ImportError) or (is_setup and not self._is_loaded)
        if is_tests_own and error is not raised:
            stop(broken=f"The tests fail by themselves, with {text}.")
        if error is raised and lines:
            text += f" (line {lines[0]} of the program)"
        elif isinstance(error, AssertionError) and self._link.last_results:
            text += f" (the program last returned {Brief().repr(self._link.last_results[0])})"
        self._stop_if_gone()
        is_wrong = isinstance(error, AssertionError) and error is not raised
        return {
            "status": "failed" if is_wrong else "memory" if isinstance(error, MemoryError) else "error",
            "message": text,
        }


class Builtins(dict[str, Any]):
    """The last place where the tests look a name up, so the program replaces nothing of theirs or of Python's."""

    find: Any = None

    def __missing__(self, name: str) -> Any:
        if not self.find or name.startswith("__"):
            raise KeyError(name)
        return self.find(name)


class Brief(reprlib.Repr):
    def repr_Handle(self, handle: Handle, level: int) -> str:
        return f"<{handle.__label__} object>"

    def repr_int(self, number: int, level: int) -> str:
        return super().repr_int(number, level) if number.bit_length() < 4096 else "<a huge integer>"


def run_test(target: Any, method: str | None = None) -> None:
    """A test function, or a method of a class of tests."""
    unittest = sys.modules.get("unittest")
    if method and unittest and issubclass(target, unittest.TestCase):
        result = unittest.TestResult()
        unittest.TestSuite([target(method)]).run(result)
        for _, trace in result.failures + result.errors:
            raise AssertionError(
                trace.strip().rpartition("\n    ")[2].partition("\n")[2].removeprefix("AssertionError: ")
            )
        # A skip counts only by decorator, since the program could raise one.
        if result.skipped and not any(hasattr(each, "__unittest_skip__") for each in (target, getattr(target, method))):
            raise AssertionError("the test was skipped")
        return
    returned = getattr(target(), method)() if method else target()
    if inspect.iscoroutine(returned):
        importlib.import_module("asyncio").run(returned)


def main() -> int:
    with open(JOB, "rb") as file:
        job = json.load(file)
    sys.stdout = sys.__stdout__ = open(1, "w", closefd=False)  # type: ignore[misc]  # noqa: SIM115
    sys.setrecursionlimit(20_000)
    try:
        Judge(job).run()
    except BrokenTests as error:
        stop(broken=str(error))
    return 0
