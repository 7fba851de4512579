"""Runs the tests in a cell of their own, and reports each as a line of JSON. The program cannot reach any of it."""

from __future__ import annotations

import contextlib
import json
import reprlib
import sys
import time
from collections.abc import Iterator
from typing import Any

from .handle import Handle
from .link import ORIGIN, Link
from .plan import BrokenTests
from .rehearsal import Rehearsal
from .suite import Suite, report, stop

CHANNEL, JOB = 3, 4
PROGRAM_GONE = 3
MESSAGE_CHARACTERS = 400


class Judge(Suite):
    def __init__(self, job: Any) -> None:
        super().__init__(job)
        self._job = job
        self._decided = set(job["decided"])
        self._link = Link(CHANNEL, self.namespace, self.plan)

    def judge(self) -> None:
        program = self._job["program"]
        report(loading=True)
        try:
            records = self.plan.sources_of(self.plan.records_in(program))
            self._link.ask("load", program, self._job["stub"], self.entry_point, records)
        except BaseException as error:
            self.on_setup_error(error)
        report(loading=False)
        count = len(self.run())
        self._stop_if_gone()
        stop(count=count)

    def of_program(self, name: str) -> Any:
        for value in self._link.ask("global", name, name == self.entry_point):
            return value
        raise NameError(f"the program does not define {name!r}")

    def is_wanted(self, index: int) -> bool:
        return index not in self._decided

    @contextlib.contextmanager
    def test(self, index: int) -> Iterator[None]:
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

    def on_setup_error(self, error: BaseException) -> None:
        stop(setup=self._failure(error))

    def _stop_if_gone(self) -> None:
        if self._link.is_gone:
            stop(PROGRAM_GONE, gone=True)

    def _failure(self, error: BaseException) -> dict[str, str]:
        self._stop_if_gone()
        origin = getattr(error, ORIGIN, None)
        text = f"{type(error).__name__}: {origin[0] if origin else error}".rstrip(": ")[:MESSAGE_CHARACTERS]
        if isinstance(error, BrokenTests):
            stop(broken=str(error))
        if isinstance(error, ImportError) and not origin:
            stop(broken=f"The tests fail by themselves, with {text}.")
        is_wrong = isinstance(error, AssertionError) and not origin
        if origin and origin[1:]:
            text += f" (line {origin[1]} of the program)"
        elif is_wrong and self._link.last_results:
            text += f" (the program last returned {Brief().repr(self._link.last_results[0])})"
        self._stop_if_gone()
        return {
            "status": "failed" if is_wrong else "memory" if isinstance(error, MemoryError) else "error",
            "message": text,
        }


class Brief(reprlib.Repr):
    def repr_Handle(self, handle: Handle, level: int) -> str:
        return f"<{handle.__class__.__name__} object>"

    def repr_int(self, number: int, level: int) -> str:
        return super().repr_int(number, level) if number.bit_length() < 4096 else "<a huge integer>"


def main() -> int:
    with open(JOB, "rb") as file:
        job = json.load(file)
    sys.stdout = sys.__stdout__ = open(1, "w", closefd=False)  # type: ignore[misc]  # noqa: SIM115
    sys.setrecursionlimit(20_000)
    try:
        Rehearsal(job).rehearse() if job["program"] is None else Judge(job).judge()
    except BrokenTests as error:
        stop(broken=str(error))
    return 0
