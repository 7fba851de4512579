"""Streams a dataset's bytes, each once."""

from __future__ import annotations

import zlib
from collections.abc import Mapping

from rewardline.errors import RewardlineError
from rewardline.streams import ROWS_HEADER, Break, Give, Lines, Open, Read, Stream, broken, cause_of, json_of


class StoredFile:
    """One file, as it was uploaded."""

    def __init__(self, size: int) -> None:
        self._left = size

    def passed(self, chunk: bytes) -> bytes:
        self._left -= len(chunk)
        return chunk

    def rest(self) -> bytes | None:
        """What was held back, or None if the answer was not whole."""
        return b"" if self._left <= 0 else None


class RowLines:
    """A line for each row. Those that break off end in half a line and an error, so the last two are held back."""

    def __init__(self, headers: Mapping[str, str]) -> None:
        self._left, self._request_id = int(headers[ROWS_HEADER]), headers.get("x-request-id")
        self._lines = Lines()
        self._held: list[bytes] = []

    def passed(self, chunk: bytes) -> bytes:
        ended = [line + b"\n" for line in self._lines.ended_by(chunk)]
        self._left -= len(ended)
        lines = self._held + ended
        self._held = lines[-2:]
        return b"".join(lines[:-2])

    def rest(self) -> bytes | None:
        last = json_of(self._held[-1]) if self._held else None
        error = last.get("error") if isinstance(last, dict) else None
        # A row can have a column of that name, but not this request's id in it.
        has_failed = isinstance(error, dict) and error.get("request_id", "") == self._request_id
        return None if has_failed or self._left or self._lines.unfinished else b"".join(self._held)


def stream_file(path: str, stored_bytes: int) -> Stream[bytes]:
    """The route has no ranges, so after a break the bytes that were given are read again, checked and dropped."""
    given = given_sum = read = read_sum = breaks = 0

    def give(data: bytes) -> Stream[bytes]:
        nonlocal given, given_sum, breaks, read, read_sum
        again, fresh = data[: given - read], data[given - read :]
        read, read_sum = read + len(data), zlib.crc32(again, read_sum)
        if read >= given and read_sum != given_sum:
            raise RewardlineError("file_changed", "The dataset changed while it was downloaded. Begin again.")
        if fresh:
            given, breaks = read, 0
            given_sum = read_sum = zlib.crc32(fresh, read_sum)
            yield Give([fresh])

    while True:
        headers = yield Open(path)
        body = RowLines(headers) if ROWS_HEADER in headers else StoredFile(stored_bytes)
        read = read_sum = 0
        while isinstance(chunk := (yield Read()), bytes):
            yield from give(body.passed(chunk))
        if chunk is None and (rest := body.rest()) is not None:
            yield from give(rest)
            if read == given:
                return
        breaks += 1
        yield Break(broken(f"byte {given:,}", cause_of(chunk)), breaks)
