"""Runs the tests with no program, to list them and to find the faults that are theirs alone."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from .handle import SUBCLASSING
from .plan import BrokenTests
from .suite import Suite, report, stop

# A loop that waits for an answer would never end.
MAX_USES = 1000


class Absent:
    """Stands for anything of the program's."""

    uses = 0

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Absent:
        Absent.uses += 1
        if Absent.uses > MAX_USES:
            Absent.uses = 0
            raise GeneratorExit
        return self

    def __getattr__(self, name: str) -> Absent:
        if name.startswith("__"):
            raise AttributeError(name)
        return self()

    def __mro_entries__(self, bases: object) -> Any:
        stop(broken=SUBCLASSING)


class Rehearsal(Suite):
    has_reached_program = False

    def of_program(self, name: str) -> Any:
        self.has_reached_program = True
        return Absent()

    def is_wanted(self, index: int) -> bool:
        return not self.has_reached_program

    @contextlib.contextmanager
    def test(self, index: int) -> Iterator[None]:
        report(begin=index)
        try:
            yield
        except BaseException as error:
            self.on_setup_error(error)

    def on_setup_error(self, error: BaseException) -> None:
        if isinstance(error, ImportError) or not self.has_reached_program:
            stop(broken=f"The tests fail by themselves, with {type(error).__name__}: {str(error)[:400]}")

    def rehearse(self) -> None:
        names = self.run()
        if names and not self.has_reached_program:
            raise BrokenTests(
                'The tests never use the program. If it is to replace a builtin, name that as "entry_point".'
            )
        stop(plan=names)
