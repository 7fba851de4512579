"""The program's side of assertion tests. Nothing here is trusted, since the program can change all of it."""

from __future__ import annotations

import contextlib
import copy
import importlib
import inspect
import io
import operator
import os
import pickle
import sys
import traceback
from collections.abc import Callable, ItemsView, Iterator, KeysView
from multiprocessing.connection import Connection
from typing import Any

from .script import new_module
from .stub import compiled, run_program
from .values import BASES, Builders, Description
from .wire import Wire

CHANNEL = 3
BUILTINS: list[Callable[..., Any]] = [getattr, setattr, len, iter, next, reversed, str, repr, format, hash, bool, int]
BUILTINS += [float, round, vars, isinstance, issubclass, copy.copy, copy.deepcopy]


def plain_value(value: Any) -> tuple[Any, ...]:
    """The builtin data that an object is, if it is any."""
    for base in (list, dict, set):
        if isinstance(value, base):
            return (base(value),)
    if isinstance(value, (KeysView, ItemsView)):
        return (set(value),)
    return tuple(convert(value) for base, convert in BASES.items() if isinstance(value, base))


class Server:
    """Does what the tests ask of the program."""

    def __init__(self) -> None:
        self._connection = Connection(CHANNEL)
        self._namespace = new_module("solution")
        self._held: dict[int, Any] = {}
        self._classes: dict[str, type] = {}
        self._loop: Any = None
        self._builders: Builders = {
            "handle": self._held.__getitem__,
            "class": self._class,
            "function": self._callback,
            "iterator": self._iterator,
            "pickled": self._unpickled,
        }
        self._wire = Wire(-1, self._hold, self._builders, {"instance": object.__new__})
        self._operations: Builders = {
            **vars(operator),
            **{function.__name__: function for function in BUILTINS},
            "load": self._load,
            "global": self._global,
            "call": lambda function, arguments, keywords: function(*arguments, **dict(keywords)),
            "await": self._await,
            "plain": plain_value,
        }

    def serve_until_answered(self) -> Any:
        """Returns only with the answer to a callback."""
        answer = None
        while answer is None:
            answer = self._serve(self._connection.recv_bytes())
        return answer

    def _serve(self, request: bytes) -> Any:
        printed = io.StringIO()
        try:
            operation, operands, is_capturing = self._wire.decode(request)
            if operation == "answer":
                return operands
            with contextlib.redirect_stdout(printed) if is_capturing else contextlib.nullcontext():
                value = self._operations[operation](*operands)
            reply = self._wire.encode(("value", value, printed.getvalue()))
        except SystemExit:
            os._exit(0)
        except BaseException as error:
            reply = self._wire.encode(("raised", described_error(error), printed.getvalue()))
        with contextlib.suppress(Exception):
            sys.stdout.flush()
        self._connection.send_bytes(reply)
        return None

    def _hold(self, value: Any) -> Description:
        self._held[id(value)] = value
        if isinstance(value, type) and issubclass(value, BaseException):
            parent = value.__base__ if issubclass(value, Exception) and value is not Exception else None
            return ("exception", id(value), value.__module__, value.__name__, parent)
        if inspect.iscoroutine(value):
            return ("coroutine", id(value))
        return ("handle", id(value), tuple(base.__name__ for base in type(value).__mro__))

    def _load(self, program: str, stub: str, entry_point: str | None, sources: tuple[str, ...]) -> None:
        self._define(sources)
        run_program(program, stub, entry_point, self._namespace)

    def _define(self, sources: tuple[str, ...]) -> None:
        for source in sources:
            with contextlib.suppress(Exception):
                exec(compiled(source, "tests.py", has_lazy_annotations=True), self._namespace)

    def _global(self, name: str, is_entry_point: bool) -> tuple[Any, ...]:
        if name in self._namespace:
            return (self._namespace[name],)
        # LeetCode's exercises are methods.
        solution = self._namespace.get("Solution")
        return (getattr(solution(), name),) if is_entry_point and solution and hasattr(solution, name) else ()

    def _await(self, coroutine: Any) -> Any:
        self._loop = self._loop or importlib.import_module("asyncio").new_event_loop()
        return self._loop.run_until_complete(coroutine)

    def _class(self, name: str, sources: tuple[str, ...]) -> type:
        """As in one file, the tests' class replaces any of the program's that has its name."""
        if name not in self._classes:
            self._define(sources)
            own = self._namespace.get(name)
            self._classes[name] = own if isinstance(own, type) else type(name, (), {})
        return self._classes[name]

    def _callback(self, key: int) -> Callable[..., Any]:
        def callback(*arguments: Any, **keywords: Any) -> Any:
            self._connection.send_bytes(self._wire.encode(("callback", (key, arguments, tuple(keywords.items())), "")))
            error, value = self.serve_until_answered()
            if error:
                raise error
            return value

        return callback

    def _iterator(self, key: int) -> Iterator[Any]:
        return iter(self._callback(key), object())

    def _unpickled(self, data: bytes) -> Any:
        builders = self._builders

        class Reader(pickle.Unpickler):
            def persistent_load(self, description: Any) -> Any:
                return builders[description[0]](*description[1:])

        return Reader(io.BytesIO(data)).load()


def described_error(error: BaseException) -> Description:
    frames = traceback.walk_tb(error.__traceback__)
    lines = tuple(line for frame, line in frames if frame.f_code.co_filename == "solution.py")
    error.__traceback__ = None
    arguments = (str(error),) if isinstance(error, (SyntaxError, UnicodeError)) else error.args
    return (type(error), arguments, tuple(vars(error).items()), str(error), lines[-1:])


def serve() -> int:
    with contextlib.suppress(EOFError):
        Server().serve_until_answered()
    return 0
