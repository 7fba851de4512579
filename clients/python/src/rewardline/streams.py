"""Reads an answer as it arrives, and mends it when it breaks. Like a call, a stream does no I/O."""

from __future__ import annotations

import json
import zlib
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Union

from rewardline.calls import Request, T, with_query
from rewardline.errors import RewardlineError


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


def stream_rows(
    path: str, query: Mapping[str, object], start: int, end: int, *, is_whole: bool
) -> Generator[Step[Any], Any, int]:
    """Gives rows once each and in order, and returns the next. If `is_whole`, all that come before `end` exist."""
    row, breaks = start, 0
    while row < end:
        yield Open(with_query(path, {**query, "from": row, "limit": end - row}))
        reached, cause = yield from _rows_until_break(row, end)
        row, breaks = reached, 1 if reached > row else breaks + 1
        if row == end or (cause is None and not is_whole):
            break
        yield Break(_broken(f"row {row:,}", cause), breaks)
    return row


def _rows_until_break(row: int, end: int) -> Generator[Step[Any], Any, tuple[int, str | None]]:
    lines = Lines()
    while isinstance(chunk := (yield Read()), bytes):
        parsed, cause = [], None
        for text in lines.ended_by(chunk):
            line = _json_of(text)
            if row == end or not isinstance(line, dict) or line.get("row") != row:
                cause = "another line came in its place"
                break
            parsed.append(line)
            row += 1
        yield Give(parsed)
        if cause:
            return row, cause
    return row, _cause_of(chunk) or ("it ended within a line" if lines.unfinished else None)


def stream_file(path: str, stored_bytes: int) -> Stream[bytes]:
    """The route has no ranges, so after a break the bytes that were given are read again, checked and dropped."""
    given = given_sum = breaks = 0
    while True:
        headers = yield Open(path)
        read = read_sum = 0
        while isinstance(chunk := (yield Read()), bytes):
            again, fresh = chunk[: given - read], chunk[given - read :]
            read += len(chunk)
            read_sum = zlib.crc32(again, read_sum)
            if read >= given and read_sum != given_sum:
                raise RewardlineError("file_changed", "The dataset changed while it was downloaded. Begin again.")
            if fresh:
                given, breaks = read, 0
                given_sum = read_sum = zlib.crc32(fresh, read_sum)
                yield Give([fresh])
        # Only a file that comes as it was stored has a size that is known.
        least = stored_bytes if headers.get("content-type") == "application/octet-stream" else 0
        if chunk is None and read >= max(given, least):
            return
        breaks += 1
        yield Break(_broken(f"byte {given:,}", _cause_of(chunk)), breaks)


def _json_of(text: bytes) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return None


def _cause_of(error: Exception | None) -> str | None:
    return None if error is None else f"{type(error).__name__}: {error}"


def _broken(place: str, cause: str | None) -> RewardlineError:
    message = f"The answer keeps breaking off at {place} ({cause or 'it ended early'}). Ask for it again."
    return RewardlineError("unexpected_answer", message)
