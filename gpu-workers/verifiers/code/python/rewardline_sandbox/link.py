"""The tests' end of the connection to the program. Whatever comes over it is only ever data."""

from __future__ import annotations

import contextlib
import enum
import io
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from types import FunctionType, GeneratorType, MethodType
from typing import Any, NoReturn

from .handle import Handle
from .plan import BrokenTests, Plan
from .values import TESTS_MODULE, TYPES, Builders, Description
from .wire import Wire

MAX_REPLY_BYTES = 2**27
# Marks an exception as the program's, with its text and the line that raised it.
ORIGIN = "__origin__"
CLASSES: dict[str, Any] = {**TYPES, "generator": GeneratorType, "function": FunctionType}


class ProgramGone(BaseException):
    """The program ended, or broke the connection."""


class Link:
    def __init__(self, descriptor: int, tests: dict[str, Any], plan: Plan) -> None:
        self.is_gone = False
        self.last_results: list[Any] = []
        self._connection = Connection(descriptor)
        self._tests, self._plan = tests, plan
        self._known: dict[Any, Any] = {}
        self._exception_keys: dict[type, int] = {}
        self._callbacks: list[Callable[..., Any]] = []
        self._lock = threading.RLock()
        self._open_callbacks = 0
        builders: Builders = {"handle": self._handle, "exception": self._exception, "coroutine": self._coroutine}
        self._wire = Wire(1, self._describe, builders, {})

    def ask(self, operation: str, *operands: Any) -> Any:
        with self._lock:
            kind, value = self._exchange(operation, operands)
            while kind == "callback":
                kind, value = self._exchange("answer", self._call_back(*value))
        if kind == "value":
            if operation in ("call", "await"):
                self.last_results = [value]
            return value
        error = built_error(*value)
        # Or it would quietly end a loop of the tests, as in all(map(...)).
        if isinstance(error, StopIteration) and operation != "next":
            raise RuntimeError("the program raised StopIteration")
        raise error

    def _exchange(self, operation: str, operands: tuple[Any, ...]) -> tuple[Any, Any]:
        is_capturing = sys.stdout is not sys.__stdout__
        may_forget = operation != "answer" and self._open_callbacks == 0
        request = self._wire.encode((operation, operands, is_capturing), may_forget)
        try:
            self._connection.send_bytes(request)
            kind, value, printed = self._wire.decode(self._connection.recv_bytes(MAX_REPLY_BYTES))
            sys.stdout.write(printed)
        except Exception:
            self._lose()
        return kind, value

    def _lose(self) -> NoReturn:
        self.is_gone = True
        self._connection.close()
        raise ProgramGone

    def _call_back(self, key: int, arguments: Any, keywords: Any) -> tuple[Exception | None, Any]:
        self._open_callbacks += 1
        try:
            return None, self._callbacks[key](*arguments, **dict(keywords))
        except Exception as error:
            return error, None
        finally:
            self._open_callbacks -= 1

    def _describe(self, value: Any) -> Description:
        kind = type(value)
        named = self._by_name(value)
        if named:
            return named
        is_plain_instance = all(
            base.__module__ == TESTS_MODULE for base in kind.__mro__[:-1] if base.__module__ not in ("abc", "typing")
        )
        if (
            kind.__module__ == TESTS_MODULE
            and is_plain_instance
            and hasattr(value, "__dict__")
            and not isinstance(value, enum.Enum)
        ):
            return self._wire.share(value, ("instance", kind))
        by_name = self._by_name

        class Writer(pickle.Pickler):
            persistent_id = staticmethod(by_name)

        with contextlib.suppress(Exception):
            if not isinstance(value, io.IOBase):
                Writer(buffer := io.BytesIO(), 4).dump(value)
                return ("pickled", buffer.getvalue())
        raise BrokenTests(f"The tests give the program a {kind.__name__}, which cannot go to another process.")

    def _by_name(self, value: Any) -> Description | None:
        """For what is not copied: the program's own objects, and the tests' classes, functions and iterators."""
        kind = type(value)
        if kind is Handle:
            return ("handle", value.__key__)
        if issubclass(kind, type):
            if value in self._exception_keys:
                return ("handle", self._exception_keys[value])
            names = [base.__name__ for base in value.__mro__ if base.__module__ == TESTS_MODULE]
            return ("class", names[0], self._plan.sources_of(names[::-1])) if value.__module__ == TESTS_MODULE else None
        is_own_function = kind in (FunctionType, MethodType) and value.__module__ == TESTS_MODULE
        if is_own_function or (issubclass(kind, Iterator) and not issubclass(kind, io.IOBase)):
            self._callbacks.append(value if is_own_function else value.__next__)
            return ("function" if is_own_function else "iterator", len(self._callbacks) - 1)
        return None

    def _handle(self, key: int, class_names: tuple[str, ...]) -> Any:
        """It passes for an instance of the tests' class, or the builtin one, that has the name of one of its own."""
        if key not in self._known:
            classes = (CLASSES.get(name) or self._tests.get(name) for name in class_names)
            passes_for = next((each for each in classes if type(each) is type), None)
            self._known[key] = Handle(
                self.ask, key, passes_for or self._known.setdefault(class_names, type(class_names[0], (), {}))
            )
        return self._known[key]

    async def _coroutine(self, key: int) -> Any:
        return self.ask("await", self._handle(key, ("coroutine",)))

    def _exception(self, key: int, module: str, name: str, parent: Any) -> Any:
        """The class itself if the tests have it too. Otherwise one that stands for it."""
        if key not in self._known:
            own = vars(sys.modules[module]).get(name) if module in sys.modules else None
            if module == "solution":
                own = self._tests.get(name)
            if not is_exception(own):
                text = {"__str__": lambda error: getattr(error, ORIGIN, [""])[0]}
                own = type(name, (parent if is_exception(parent) else Exception,), text)
                self._exception_keys[own] = key
            self._known[key] = own
        return self._known[key]


def built_error(kind: Any, arguments: Any, attributes: Any, text: Any, lines: Any) -> BaseException:
    error: BaseException = kind.__new__(kind) if is_exception(kind) else Exception()
    error.args = tuple(arguments)
    if isinstance(error, SyntaxError):
        error.msg = str(text)
    if isinstance(error, OSError) and len(error.args) > 1:
        error.errno, error.strerror = error.args[:2]
    vars(error).update({name: value for name, value in attributes if not name.startswith("__")})
    setattr(error, ORIGIN, (str(text), *(line for line in lines if type(line) is int)))
    return error


def is_exception(kind: Any) -> bool:
    return type(kind) is type and issubclass(kind, Exception)
