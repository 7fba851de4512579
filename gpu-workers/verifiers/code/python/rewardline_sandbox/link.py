"""The tests' end of the connection to the program. Whatever comes over it is only ever data."""

from __future__ import annotations

import io
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from types import FunctionType, MethodType
from typing import Any

from .handle import Handle
from .values import BUILDERS, MUTABLE, PLAIN, TYPES, decode, is_array, restore

MAX_REPLY_BYTES = 2**27
TESTS_MODULE = "__main__"


class ProgramGone(BaseException):
    """The program ended, or broke the connection."""


class Link:
    def __init__(self, descriptor: int, tests: dict[str, Any]) -> None:
        self.is_gone = False
        self.on_call: Callable[[], None] = lambda: None
        # The last call's result, and the line at which the program last raised, for messages.
        self.last_results: list[Any] = []
        self.raised: tuple[BaseException, Any] | None = None
        self._connection = Connection(descriptor)
        self._tests = tests
        self._known: dict[Any, Any] = {}
        self._exception_keys: dict[type, int] = {}
        self._callbacks: list[Callable[..., Any]] = []
        self._lock = threading.RLock()

    def ask(self, operation: str, *operands: Any) -> Any:
        if operation != "load":
            self.on_call()
        with self._lock:
            changeable = self._send(operation, operands)
            kind, value = self._receive(changeable)
            while kind == "callback":
                self._send("answer", [self._call_back(*value)])
                kind, value = self._receive(changeable)
        if kind == "value":
            if operation == "call":
                self.last_results = [value]
            return value
        error = self._error(*value)
        # Or it would quietly end a loop of the tests, as in all(map(...)).
        if isinstance(error, StopIteration) and operation != "next":
            raise RuntimeError("the program raised StopIteration")
        raise error

    def _send(self, operation: str, operands: Any) -> list[Any]:
        """Returns the operands' parts that the program could change in place."""
        changeable: dict[int, Any] = {}

        def describe(value: Any) -> Any:
            kind = type(value)
            if kind is Handle:
                return ("handle", value.__key__)
            is_tests_own = kind.__module__ == TESTS_MODULE
            if kind in PLAIN and not issubclass(kind, MUTABLE):
                return None
            if isinstance(value, type):
                if value in self._exception_keys:
                    return ("handle", self._exception_keys[value])
                return (
                    ("class", value.__name__, getattr(value, "_fields", None))
                    if value.__module__ == TESTS_MODULE
                    else None
                )
            if isinstance(value, Iterator) and not isinstance(value, io.IOBase):
                self._callbacks.append(value.__next__)
                return ("iterator", len(self._callbacks) - 1)
            if isinstance(value, (FunctionType, MethodType)) and value.__module__ == TESTS_MODULE:
                self._callbacks.append(value)
                return ("function", len(self._callbacks) - 1)
            if issubclass(kind, MUTABLE) or is_array(value) or (is_tests_own and hasattr(value, "__dict__")):
                changeable[id(value)] = value
            return None

        class Writer(pickle.Pickler):
            persistent_id = staticmethod(describe)

        writer = Writer(buffer := io.BytesIO(), 4)
        writer.dump((operation, tuple(operands), sys.stdout is not sys.__stdout__))
        # Pickling an object makes containers of its own, such as its __dict__, which are not arguments.
        states = {id(vars(each)) for each in changeable.values() if hasattr(each, "__dict__")}
        parts = [each for key, each in changeable.items() if key not in states]
        writer.dump(tuple(parts))
        try:
            self._connection.send_bytes(buffer.getvalue())
        except OSError:
            self._lose()
        return parts

    def _receive(self, changeable: list[Any]) -> Any:
        builders: dict[str, Callable[..., Any]] = {
            **BUILDERS,
            "argument": changeable.__getitem__,
            "handle": self._handle,
            "exception": self._exception,
        }
        try:
            (kind, value), states, printed = decode(self._connection.recv_bytes(MAX_REPLY_BYTES), builders)
            for argument, state in zip(changeable, states):
                restore(argument, state)
            sys.stdout.write(printed)
        except Exception:
            self._lose()
        return kind, value

    def _lose(self) -> None:
        self.is_gone = True
        self._connection.close()
        raise ProgramGone

    def _call_back(self, key: int, arguments: Any, keywords: Any) -> tuple[Exception | None, Any]:
        try:
            return None, self._callbacks[key](*arguments, **keywords)
        except Exception as error:
            return error, None

    def _handle(self, key: int, class_names: list[str]) -> Any:
        """It passes for an instance of the tests' class, or the builtin one, that has the name of one of its own."""
        if key not in self._known:
            classes = (TYPES.get(name) or self._tests.get(name) for name in class_names)
            self._known[key] = Handle(
                self.ask, key, class_names[0], next((c for c in classes if type(c) is type), Handle)
            )
        return self._known[key]

    def _exception(self, key: int, module: str, name: str, parent: Any) -> Any:
        """The class itself if the tests have it too. Otherwise one that stands for it."""
        if key not in self._known:
            own = vars(sys.modules[module]).get(name) if module in sys.modules else None
            if module == "solution":
                own = self._tests.get(name)
            if not is_exception(own):
                own = type(name, (parent if is_exception(parent) else Exception,), {})
                self._exception_keys[own] = key
            self._known[key] = own
        return self._known[key]

    def _error(self, kind: Any, arguments: Any, attributes: Any, lines: Any) -> BaseException:
        error: BaseException = kind.__new__(kind) if is_exception(kind) else Exception()
        error.args = tuple(arguments)
        if isinstance(error, SyntaxError):
            error.msg = str(error.args[0])
        vars(error).update({name: value for name, value in attributes.items() if not name.startswith("__")})
        self.raised = (error, lines)
        return error


def is_exception(kind: Any) -> bool:
    return type(kind) is type and issubclass(kind, Exception)
