"""What counts as data, and so crosses between the tests and the program by value."""

from __future__ import annotations

import collections
import datetime
import decimal
import enum
import fractions
import importlib
import operator
import pathlib
import sys
import uuid
from collections.abc import Callable
from typing import Any

SCALARS = {type(None), bool, int, float, str, bytes}
IMMUTABLE = SCALARS | {tuple, frozenset}
PLAIN = IMMUTABLE | {bytearray, list, dict, set}
TYPES = {each.__name__: each for each in PLAIN}
CONTAINERS = {list, dict, set, bytearray, collections.Counter, collections.OrderedDict}
TESTS_MODULE = "__main__"
ARRAY_KINDS = "biufcmMSU"

Description = tuple[Any, ...]
Builders = dict[str, Callable[..., Any]]

DESCRIBERS: dict[type, Callable[[Any], Description]] = {
    complex: lambda value: ("complex", value.real, value.imag),
    range: lambda value: ("range", value.start, value.stop, value.step),
    fractions.Fraction: lambda value: ("fraction", value.numerator, value.denominator),
    decimal.Decimal: lambda value: ("decimal", str(value)),
    datetime.datetime: lambda value: ("datetime", value.isoformat()),
    datetime.date: lambda value: ("date", value.isoformat()),
    datetime.time: lambda value: ("time", value.isoformat()),
    datetime.timedelta: lambda value: ("timedelta", value.days, value.seconds, value.microseconds),
    pathlib.PosixPath: lambda value: ("path", str(value)),
    uuid.UUID: lambda value: ("uuid", str(value)),
}
# A subclass of these loses its class, and with it any __eq__ of its own.
BASES: dict[type, Callable[[Any], Any]] = {
    int: int.__int__,
    float: float.__float__,
    str: str.__str__,
    bytes: lambda value: bytes(memoryview(value)),
    tuple: tuple,
    frozenset: frozenset,
}


def build_scalar(dtype: str, data: bytes) -> Any:
    return importlib.import_module("numpy").frombuffer(data, dtype).copy()[0]


def blank_array(dtype: str, shape: tuple[int, ...]) -> Any:
    array = importlib.import_module("numpy").zeros(shape, dtype)
    if not is_array(array):
        raise TypeError("it is not an array of data")
    return array


BLANKS: Builders = {
    **{kind.__name__: kind for kind in CONTAINERS},
    "deque": lambda most: collections.deque(maxlen=most),
    "defaultdict": collections.defaultdict,
    "array": blank_array,
}
BUILDERS: Builders = {
    "complex": complex,
    "range": range,
    "fraction": fractions.Fraction,
    "decimal": decimal.Decimal,
    "datetime": datetime.datetime.fromisoformat,
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "timedelta": datetime.timedelta,
    "path": pathlib.PosixPath,
    "uuid": uuid.UUID,
    "base": lambda value: value,
    "named": lambda name, fields, items: collections.namedtuple(name, fields, rename=True)(*items),
    "type": TYPES.__getitem__,
    "scalar": build_scalar,
}


def is_array(value: Any) -> bool:
    is_numpy = "numpy" in sys.modules and type(value) is sys.modules["numpy"].ndarray
    return is_numpy and value.dtype.kind in ARRAY_KINDS and value.dtype.itemsize > 0


def describe_data(value: Any) -> Description | None:
    """None for what is not data that never changes. It goes by the true type, which an object cannot dress up."""
    kind = type(value)
    if kind in DESCRIBERS:
        return DESCRIBERS[kind](value)
    is_scalar = "numpy" in sys.modules and issubclass(kind, sys.modules["numpy"].generic)
    if is_scalar and value.dtype.kind in "biufcmM":
        return ("scalar", value.dtype.str, value.tobytes())
    if type(value) is type and value in PLAIN:
        return ("type", value.__name__)
    # The tests' own classes go to the program whole.
    if issubclass(kind, enum.Enum) or (kind.__module__ == TESTS_MODULE and not hasattr(value, "_fields")):
        return None
    if issubclass(kind, tuple) and hasattr(value, "_fields"):
        return ("named", kind.__name__, value._fields, tuple(value))
    return next((("base", convert(value)) for base, convert in BASES.items() if issubclass(kind, base)), None)


def blank_of(value: Any) -> Description | None:
    """How to make an empty one like it, if it is a container that can change."""
    kind = type(value)
    if kind is collections.deque:
        return ("deque", value.maxlen)
    if kind is collections.defaultdict:
        return ("defaultdict", value.default_factory)
    if is_array(value):
        return ("array", value.dtype.str, value.shape)
    return (kind.__name__,) if kind in CONTAINERS else None


def contents_of(container: Any) -> tuple[Any, ...]:
    """A mapping's keys and then its values. An instance stands for its attributes."""
    if is_array(container):
        return (container.tobytes(),)
    if isinstance(container, (list, set, bytearray, collections.deque)):
        return tuple(container)
    mapping = container if isinstance(container, dict) else vars(container)
    return (*mapping, *mapping.values())


def has_changed(container: Any, before: tuple[Any, ...] | None) -> bool:
    """By identity, since comparing values could run anyone's code."""
    now = contents_of(container)
    is_same = operator.eq if is_array(container) else operator.is_
    return before is None or len(now) != len(before) or not all(map(is_same, now, before))


def refill(container: Any, contents: tuple[Any, ...]) -> None:
    if is_array(container):
        if container.flags.writeable:
            container[...] = sys.modules["numpy"].frombuffer(contents[0], container.dtype).reshape(container.shape)
    elif isinstance(container, (list, set, bytearray, collections.deque)):
        container.clear()
        (container.update if isinstance(container, set) else container.extend)(contents)
    else:
        mapping, half = container if isinstance(container, dict) else vars(container), len(contents) // 2
        mapping.clear()
        mapping.update(dict(zip(contents[:half], contents[half:])))
