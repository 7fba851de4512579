"""Reads an answer as it arrives, and mends it when it breaks. Like a call, a stream does no I/O."""

from __future__ import annotations

import json
import math
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Union

from rewardline.calls import Request, T, with_query
from rewardline.errors import RewardlineError

# How many lines are to come. A broken answer can end as a whole one does, so they are counted.
ROWS_HEADER = "x-rewardline-rows"


class Open(NamedTuple):
    """Closes the answer before, and is sent the new one's headers."""

    path: str

    def request(self) -> Request:
        return Request("GET", self.path, is_patient=True, is_stream=True)


class Read:
    """Is sent the open answer's next bytes, or None at its end, or the exception that broke it."""


class Break(NamedTuple):
    """Waits before the next `Open`, or raises `error` when these `breaks` in a row are too many."""

    error: RewardlineError
    breaks: int


@dataclass
class Give(Generic[T]):
    """Hands items to the caller."""

    items: Sequence[T]


Step = Union[list[Request], Open, Read, Break, Give[T]]
Stream = Generator[Step[T], Any, None]


class Lines:
    """Splits at line feeds alone. Those of httpx also end at U+2028 and others, which JSON leaves unescaped."""

    def __init__(self) -> None:
        self.unfinished = bytearray()

    def ended_by(self, chunk: bytes) -> Iterator[bytes]:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield bytes(self.unfinished) + end
            self.unfinished.clear()
        self.unfinished += rest


def check_range(start: int, limit: int | None) -> None:
    for param, value in {"start": start, "limit": 0 if limit is None else limit}.items():
        if not hasattr(value, "__index__") or value < 0:
            raise RewardlineError("invalid_request", f"{param}: expected an integer, 0 or more.", param)


def stream_pages(
    path: str, field: str, query: Mapping[str, object], size: int, start: int = 0, limit: int | None = None
) -> Stream[Any]:
    """Gives the items of pages that each name the next one's `from`."""
    at: int | None = start
    left = math.inf if limit is None else limit
    while at is not None and left > 0:
        (page,) = yield [Request("GET", with_query(path, {**query, "from": at, "limit": min(size, left)}))]
        yield Give(page[field])
        at, left = page["next"], left - len(page[field])


def stream_rows(
    path: str, query: Mapping[str, object], start: int, end: int, *, is_whole: bool
) -> Generator[Step[Any], Any, int]:
    """Gives rows once each and in order, and returns the next. If `is_whole`, all that come before `end` exist."""
    row, breaks = start, 0
    while row < end:
        headers = yield Open(with_query(path, {**query, "from": row, "limit": end - row}))
        promised = end if is_whole else row + int(headers.get(ROWS_HEADER, 0))
        reached, cause = yield from _rows_until_break(row, end)
        row, breaks = reached, 1 if reached > row else breaks + 1
        if row == end or (cause is None and row >= promised):
            break
        yield Break(broken(f"row {row:,}", cause), breaks)
    return row


def _rows_until_break(row: int, end: int) -> Generator[Step[Any], Any, tuple[int, str | None]]:
    lines = Lines()
    while isinstance(chunk := (yield Read()), bytes):
        parsed, cause = [], None
        for text in lines.ended_by(chunk):
            line = json_of(text)
            if row == end or not isinstance(line, dict) or line.get("row") != row:
                cause = "something else came in its place"
                break
            parsed.append(line)
            row += 1
        yield Give(parsed)
        if cause:
            return row, cause
    return row, cause_of(chunk) or ("it ended within a line" if lines.unfinished else None)


def json_of(text: bytes) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return None


def cause_of(error: Exception | None) -> str | None:
    return None if error is None else f"{type(error).__name__}: {error}"


def broken(place: str, cause: str | None) -> RewardlineError:
    message = f"The answer keeps breaking off at {place} ({cause or 'it ended early'}). Ask for it again."
    return RewardlineError("unexpected_answer", message)
