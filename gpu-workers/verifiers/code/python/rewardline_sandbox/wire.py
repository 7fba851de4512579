"""Messages between the tests and the program, and the containers that both hold.

A list that has crossed exists twice. While both sides still refer to it, each message brings the other copy up to date,
so identity and changes in place work as in one process. The bytes are pickles that may name no Python object: all that
a message can build is builtin data, and what the receiver's builders make of it.
"""

from __future__ import annotations

import io
import itertools
import pickle
import sys
from collections.abc import Callable
from typing import Any

from .values import (
    BLANKS,
    BUILDERS,
    IMMUTABLE,
    SCALARS,
    Builders,
    Description,
    blank_of,
    contents_of,
    describe_data,
    has_changed,
    refill,
)

# Each message looks through all that is shared, so past this many items the copies part ways.
MAX_SHARED_ITEMS, ITEMS_A_CONTAINER = 10_000, 20


class Writer(pickle.Pickler):
    def __init__(self, file: io.BytesIO, describe: Callable[[Any], Description | None]) -> None:
        self._describe = describe
        super().__init__(file, 4)

    def persistent_id(self, value: Any) -> Description | None:
        return None if type(value) in IMMUTABLE else self._describe(value)


class Reader(pickle.Unpickler):
    def __init__(self, data: bytes, builders: Builders) -> None:
        super().__init__(io.BytesIO(data))
        self._builders = builders

    def find_class(self, module: str, name: str) -> Any:
        raise pickle.UnpicklingError("it names a Python object")

    def persistent_load(self, description: Any) -> Any:
        return self._builders[description[0]](*description[1:])


class Wire:
    """One side's end. `sign` keeps its keys apart from the other's, and `describe` is for what is not data."""

    def __init__(self, sign: int, describe: Callable[[Any], Description], builders: Builders, blanks: Builders) -> None:
        self._sign, self._new_keys = sign, itertools.count(sign, sign)
        self._describe_other = describe
        self._builders = {**BUILDERS, **builders, "shared": self._shared}
        self._blanks = {**BLANKS, **blanks}
        self._objects: dict[int, Any] = {0: []}
        self._unreferenced = sys.getrefcount(self._objects[0])
        self._objects.clear()
        self._keys: dict[int, int] = {}
        self._snapshots: dict[int, Any] = {}
        self._unsent: list[int] = []

    def encode(self, message: Any, may_forget: bool = False) -> bytes:
        writer = Writer(buffer := io.BytesIO(), self._describe)
        dropped = [key for key in list(self._objects) if self._review(key)]
        self._write_unsent(writer)
        if may_forget and sum(len(each) + ITEMS_A_CONTAINER for each in self._snapshots.values()) > MAX_SHARED_ITEMS:
            dropped += [key for key in list(self._objects) if self._drop(key)]
        writer.dump(("drop", tuple(dropped)))
        writer.dump(("message", message))
        self._write_unsent(writer)
        writer.dump(("end", None))
        return buffer.getvalue()

    def decode(self, data: bytes) -> Any:
        reader, message, fills = Reader(data, self._builders), None, []
        while True:
            kind, content = reader.load()
            if kind == "message":
                message = content
            elif kind == "fill":
                fills.append(content)
            else:
                # An object's hash may depend on its attributes, so what hashes is filled last.
                for key, contents in sorted(fills, key=lambda fill: isinstance(self._objects[fill[0]], (dict, set))):
                    refill(self._objects[key], Reader(contents, {}).load() if type(contents) is bytes else contents)
                    self._snapshots[key] = contents_of(self._objects[key])
                if kind == "end":
                    return message
                fills.clear()
                for key in content:
                    self._drop(key)

    def share(self, value: Any, blank: Description) -> Description:
        key = self._remember(next(self._new_keys), value)
        self._unsent.append(key)
        return ("shared", key, blank)

    def _review(self, key: int) -> bool:
        """Queues a container that has changed, and drops one that only the other side still has."""
        if has_changed(self._objects[key], self._snapshots.get(key)):
            self._unsent.append(key)
        elif sys.getrefcount(self._objects[key]) == self._unreferenced:
            return self._drop(key)
        return False

    def _write_unsent(self, writer: Writer) -> None:
        while self._unsent:
            key = self._unsent.pop()
            contents = self._snapshots[key] = contents_of(self._objects[key])
            # The writer calls Python for each value, which long lists of numbers can do without.
            is_flat = len(contents) > 32 and set(map(type, contents)) <= SCALARS
            writer.dump(("fill", (key, pickle.dumps(contents, 4) if is_flat else contents)))

    def _describe(self, value: Any) -> Description:
        if id(value) in self._keys:
            return ("shared", self._keys[id(value)])
        blank = blank_of(value)
        return self.share(value, blank) if blank else describe_data(value) or self._describe_other(value)

    def _shared(self, key: int, blank: Description = ()) -> Any:
        if key not in self._objects and key * self._sign < 0:
            self._remember(key, self._blanks[blank[0]](*blank[1:]))
        return self._objects[key]

    def _remember(self, key: int, value: Any) -> int:
        self._objects[key], self._keys[id(value)] = value, key
        return key

    def _drop(self, key: int) -> bool:
        self._keys.pop(id(self._objects.pop(key, None)), None)
        self._snapshots.pop(key, None)
        return True
