"""An object of the program's, as the tests see it.

Its own code never decides how it compares with a plain value, and is never shown one to compare with, add or subtract.
So an object that equals everything, or is close to everything, passes nothing.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any

from .plan import BrokenTests
from .values import PLAIN

SUBCLASSING = "The tests subclass a class of the program, which runs in another process."
READABLE = {"__name__", "__qualname__", "__doc__", "__enter__", "__exit__"}
# Nothing that a test expects is equal to this, or in anything.
STRANGER = "\x00a value that no test expects"


class Handle:
    __slots__ = ("__ask__", "__key__", "__passes_for__", "__is_derived__")

    def __init__(self, ask: Callable[..., Any], key: int, passes_for: type) -> None:
        for slot, value in zip(Handle.__slots__, (ask, key, passes_for, False)):
            object.__setattr__(self, slot, value)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self.__passes_for__

    def __getattr__(self, name: str) -> Any:
        if name == "__dict__":
            return self.__ask__("vars", self)
        # Libraries look such names up to let an object answer for them, as numpy does with __array_interface__.
        if name.startswith("__") and name not in READABLE:
            raise AttributeError(name)
        return self.__ask__("getattr", self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self.__ask__("setattr", self, name, value)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self.__ask__("call", self, arguments, tuple(keywords.items()))

    def __eq__(self, other: object) -> Any:
        if type(other) is Handle:
            return bool(self.__ask__("eq", self, other)) and not admits_stranger(self, "eq")
        plain = plain_values(self)
        return plain[0] == other if plain else NotImplemented

    def __hash__(self) -> int:
        plain = plain_values(self)
        return hash(plain[0]) if plain else int(self.__ask__("hash", self))

    def __contains__(self, item: object) -> bool:
        try:
            items: Iterator[Any] = self.__ask__("iter", self)
        except TypeError:
            return bool(self.__ask__("contains", self, item)) and not admits_stranger(self, "contains")
        return any(each is item or each == item for each in iter(items.__next__, STRANGER))

    def __instancecheck__(self, instance: object) -> bool:
        if type(instance) is Handle:
            return bool(self.__ask__("isinstance", instance, self))
        # A named tuple arrives as data, with only its class's name.
        return hasattr(instance, "_fields") and type(instance).__name__ == self.__name__

    def __subclasscheck__(self, kind: object) -> bool:
        return type(kind) is Handle and bool(self.__ask__("issubclass", kind, self))

    def __deepcopy__(self, memo: object) -> Any:
        return self.__ask__("deepcopy", self)

    def __enter__(self) -> Any:
        return self.__getattr__("__enter__")()

    def __exit__(self, kind: Any, error: Any, trace: object) -> None:
        """The program may not swallow a failed assertion."""
        self.__getattr__("__exit__")(kind, error and kind(), None)

    def __mro_entries__(self, bases: object) -> Any:
        raise BrokenTests(SUBCLASSING)


def plain_values(handle: Handle) -> list[Any]:
    return [value for value in handle.__ask__("plain", handle) if type(value) in PLAIN]


def admits_stranger(handle: Handle, operation: str) -> bool:
    try:
        return bool(handle.__ask__(operation, handle, STRANGER))
    except Exception:
        return False


def forwarded(operation: str) -> Callable[..., Any]:
    def method(handle: Handle, *operands: Any) -> Any:
        if handle.__is_derived__ and operation in ("int", "float", "index", "round", "abs"):
            raise TypeError("an object that was computed from a number of the tests is not taken for a number")
        return handle.__ask__(operation, handle, *operands)

    return method


def binary(operation: str, is_reflected: bool, takes_plain: bool) -> Callable[[Handle, Any], Any]:
    def method(handle: Handle, other: Any) -> Any:
        order = slice(None, None, -1 if is_reflected else 1)
        if type(other) is Handle:
            return handle.__ask__(operation, *(handle, other)[order])
        if plain := plain_values(handle):
            return getattr(operator, operation)(*(plain[0], other)[order])
        result = handle.__ask__(operation, *(handle, other)[order]) if takes_plain else None
        if type(result) is not Handle:
            return NotImplemented
        object.__setattr__(result, "__is_derived__", True)
        return result

    return method


CONVERSIONS = ("str", "repr", "format", "bool", "int", "float", "index", "round", "abs", "neg", "pos", "invert", "copy")
for name in (*CONVERSIONS, "len", "iter", "next", "reversed", "getitem", "setitem", "delitem"):
    setattr(Handle, f"__{name}__", forwarded(name))
for name in ("lt", "le", "gt", "ge"):
    setattr(Handle, f"__{name}__", binary(name, False, takes_plain=False))
for name in ["add", "sub", "and_", "or_", "xor", "mul", "matmul", "truediv", "floordiv", "mod", "pow"]:
    scales = name in ("mul", "truediv", "floordiv", "pow")
    setattr(Handle, f"__{name.rstrip('_')}__", binary(name, False, scales))
    setattr(Handle, f"__r{name.rstrip('_')}__", binary(name, True, scales))
