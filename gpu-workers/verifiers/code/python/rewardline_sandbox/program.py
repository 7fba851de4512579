"""The program's side. Nothing here is trusted, since the program can change all of it."""

from __future__ import annotations

import atexit
import collections
import contextlib
import copy
import gc
import io
import operator
import os
import pickle
import sys
import threading
import traceback
from collections.abc import Callable, ItemsView, KeysView
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any

from .stub import compiled, run_program
from .values import BASES, PLAIN, Description, describe_data, encode, state_of

CHANNEL = 3
BUILTINS: list[Callable[..., Any]] = [getattr, setattr, len, iter, next, reversed, str, repr, format, hash, bool, int]
BUILTINS += [float, round, isinstance, copy.copy, copy.deepcopy]


def new_module(name: str) -> dict[str, Any]:
    """Also opens the standard streams again, which were the supervisor's."""
    for stream, descriptor, mode in [("stdin", 0, "r"), ("stdout", 1, "w"), ("stderr", 2, "w")]:
        file = open(descriptor, mode, encoding="utf-8", errors="surrogateescape", closefd=False)  # noqa: SIM115
        setattr(sys, stream, file)
        setattr(sys, f"__{stream}__", file)
    sys.modules[name] = ModuleType(name)
    sys.modules[name].__file__ = "/tmp/solution.py"
    return vars(sys.modules[name])


def run_as_script() -> int:
    """Ends as the interpreter would, short of the slow part: taking every module apart."""
    with open(CHANNEL, encoding="utf-8") as file:
        source = file.read()
    namespace, status = new_module("__main__"), 0
    try:
        exec(compiled(source, "solution.py"), namespace)
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException:
        traceback.print_exc(limit=-3)
        status = 1
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.__stdout__, sys.stderr):
        with contextlib.suppress(Exception):
            stream and stream.flush()
    # A writer of the program's own is flushed when it is freed.
    namespace.clear()
    gc.collect()
    return status & 0xFF


def plain_value(value: Any) -> Any:
    """The builtin data that an object is, if it is any."""
    for base in (list, dict, set):
        if isinstance(value, base):
            return [base(value)]
    if isinstance(value, (KeysView, ItemsView)):
        return [set(value)]
    return [convert(value) for base, convert in BASES.items() if isinstance(value, base)]


class Server:
    """Does what the tests ask of the program."""

    def __init__(self) -> None:
        self._connection = Connection(CHANNEL)
        self._namespace = new_module("solution")
        self._held: dict[int, Any] = {}
        self._operations: dict[str, Callable[..., Any]] = {
            **vars(operator),
            **{function.__name__: function for function in BUILTINS},
            "load": lambda *arguments: run_program(*arguments, self._namespace),  # type: ignore[call-arg]
            "global": self._global,
            "call": lambda function, arguments, keywords: function(*arguments, **keywords),
            "plain": plain_value,
            "vars": vars,
        }

    def serve_until_answered(self) -> Any:
        """Returns only with the answer to a callback."""
        while True:
            reader = RequestReader(io.BytesIO(self._connection.recv_bytes()), self)
            try:
                (operation, operands, is_capturing), changeable = reader.load(), reader.load()
            except Exception as error:
                self._reply(self._raised(error), [], "")
                continue
            if operation == "answer":
                return operands[0]
            printed = io.StringIO()
            with contextlib.redirect_stdout(printed) if is_capturing else contextlib.nullcontext():
                try:
                    outcome = ("value", self._operations[operation](*operands))
                except SystemExit:
                    os._exit(0)
                except BaseException as error:
                    outcome = self._raised(error)
            self._reply(outcome, changeable, printed.getvalue())

    def _reply(self, outcome: tuple[str, Any], changeable: list[Any], printed: str) -> None:
        places = {id(argument): place for place, argument in enumerate(changeable)}

        def describe(value: Any) -> Description | None:
            if id(value) in places:
                return ("argument", places[id(value)])
            return None if type(value) in PLAIN else describe_data(value) or self._hold(value)

        try:
            reply = encode((outcome, [state_of(argument) for argument in changeable], printed), describe)
        except Exception as error:
            reply = encode((self._raised(error), [], printed), describe)
        with contextlib.suppress(Exception):
            sys.stdout.flush()
        self._connection.send_bytes(reply)

    def _hold(self, value: Any) -> Description:
        self._held[id(value)] = value
        if isinstance(value, type) and issubclass(value, BaseException):
            parent = value.__base__ if issubclass(value, Exception) and value is not Exception else None
            return ("exception", id(value), value.__module__, value.__name__, parent)
        return ("handle", id(value), [base.__name__ for base in type(value).__mro__])

    def _raised(self, error: BaseException) -> tuple[str, Any]:
        lines = [
            line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == "solution.py"
        ]
        error.__traceback__ = None
        arguments = (str(error),) if isinstance(error, (SyntaxError, OSError, UnicodeError)) else error.args
        return ("raised", (type(error), arguments, dict(vars(error)), lines[-1:]))

    def _global(self, name: str, is_entry_point: bool) -> list[Any]:
        if name in self._namespace:
            return [self._namespace[name]]
        # LeetCode's exercises are methods.
        solution = self._namespace.get("Solution")
        return [getattr(solution(), name)] if is_entry_point and solution and hasattr(solution, name) else []

    def revive(self, kind: str, key: Any, fields: Any = None) -> Any:
        if kind == "handle":
            return self._held[key]
        if kind == "class":
            if not isinstance(self._namespace.get(key), type):
                return collections.namedtuple(key, fields) if fields else type(key, (), {})
            return self._namespace[key]

        def callback(*arguments: Any, **keywords: Any) -> Any:
            self._reply(("callback", (key, arguments, keywords)), [], "")
            error, value = self.serve_until_answered()
            if error:
                raise error
            return value

        return (value for value in iter(callback, object())) if kind == "iterator" else callback


class RequestReader(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, server: Server) -> None:
        super().__init__(file)
        self._server = server

    def persistent_load(self, description: Any) -> Any:
        return self._server.revive(*description)


def serve() -> int:
    with contextlib.suppress(EOFError):
        Server().serve_until_answered()
    return 0
