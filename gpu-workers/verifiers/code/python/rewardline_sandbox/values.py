"""How the program's values reach the tests: plain data by value, and anything else as a handle.

The bytes are a pickle that may name no Python object, so all that the program can build in the tests' process is
builtin data and what BUILDERS makes of it.
"""

from __future__ import annotations

import collections
import datetime
import decimal
import enum
import fractions
import importlib
import io
import pickle
import sys
from collections.abc import Callable
from typing import Any

PLAIN = {type(None), bool, int, float, str, bytes, bytearray, list, tuple, dict, set, frozenset}
TYPES = {each.__name__: each for each in PLAIN}
MUTABLE = (list, dict, set, bytearray, collections.deque)

Description = tuple[Any, ...]

DESCRIBERS: dict[type, Callable[[Any], Description]] = {
    complex: lambda value: ("complex", value.real, value.imag),
    range: lambda value: ("range", value.start, value.stop, value.step),
    fractions.Fraction: lambda value: ("fraction", value.numerator, value.denominator),
    decimal.Decimal: lambda value: ("decimal", str(value)),
    datetime.datetime: lambda value: ("datetime", value.isoformat()),
    datetime.date: lambda value: ("date", value.isoformat()),
    datetime.time: lambda value: ("time", value.isoformat()),
    datetime.timedelta: lambda value: ("timedelta", value.days, value.seconds, value.microseconds),
    collections.deque: lambda value: ("deque", list(value), value.maxlen),
    collections.Counter: lambda value: ("counter", dict(value)),
    collections.OrderedDict: lambda value: ("ordered", list(value.items())),
    collections.defaultdict: lambda value: ("default", getattr(value.default_factory, "__name__", ""), dict(value)),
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


def build_array(dtype: str, shape: tuple[int, ...], data: bytes, is_scalar: bool) -> Any:
    array = importlib.import_module("numpy").frombuffer(data, dtype).reshape(shape).copy()
    return array[()] if is_scalar else array


BUILDERS: dict[str, Callable[..., Any]] = {
    "complex": complex,
    "range": range,
    "fraction": fractions.Fraction,
    "decimal": decimal.Decimal,
    "datetime": datetime.datetime.fromisoformat,
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "timedelta": datetime.timedelta,
    "deque": collections.deque,
    "counter": collections.Counter,
    "ordered": collections.OrderedDict,
    "default": lambda factory, items: collections.defaultdict(TYPES.get(factory), items),
    "base": lambda value: value,
    "named": lambda name, fields, items: collections.namedtuple(name, fields, rename=True)(*items),
    "type": TYPES.__getitem__,
    "array": build_array,
}


def is_array(value: Any) -> bool:
    return "numpy" in sys.modules and type(value) is sys.modules["numpy"].ndarray


def describe_data(value: Any) -> Description | None:
    """None for what is not data."""
    if type(value) in DESCRIBERS:
        return DESCRIBERS[type(value)](value)
    is_scalar = "numpy" in sys.modules and isinstance(value, sys.modules["numpy"].generic)
    if (is_scalar or is_array(value)) and value.dtype.kind in "biufcmMSU" and value.dtype.itemsize:
        return ("array", value.dtype.str, value.shape, value.tobytes(), is_scalar)
    if type(value) is type and value in PLAIN:
        return ("type", value.__name__)
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return ("named", type(value).__name__, value._fields, tuple(value))
    for base, convert in BASES.items():
        if isinstance(value, base) and not isinstance(value, enum.Enum):
            return ("base", convert(value))
    return None


def state_of(argument: Any) -> Any:
    """What the program has made of an argument that it could change."""
    if is_array(argument):
        return argument.copy()
    if isinstance(argument, MUTABLE):
        return dict(argument) if isinstance(argument, dict) else list(argument)
    return dict(vars(argument))


def restore(argument: Any, state: Any) -> None:
    if is_array(argument):
        if argument.flags.writeable and argument.dtype.kind != "O":
            argument[...] = state
        return
    container: Any = argument if isinstance(argument, MUTABLE) else vars(argument)
    container.clear()
    (container.update if isinstance(container, (dict, set)) else container.extend)(state)


def encode(value: Any, describe: Callable[[Any], Description | None]) -> bytes:
    class Writer(pickle.Pickler):
        persistent_id = staticmethod(describe)

    Writer(buffer := io.BytesIO(), 5).dump(value)
    return buffer.getvalue()


def decode(data: bytes, builders: dict[str, Callable[..., Any]]) -> Any:
    class Reader(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            raise pickle.UnpicklingError("it names a Python object")

        def persistent_load(self, description: Any) -> Any:
            return builders[description[0]](*description[1:])

    return Reader(io.BytesIO(data)).load()
