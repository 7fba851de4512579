"""Shares rows out among requests that fit the platform's limits, and sends them in turn."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rewardline import parts
from rewardline.calls import Call, Chunks, Request, segment
from rewardline.encoding import encode, shape_of
from rewardline.errors import OverLimitError, RewardlineError
from rewardline.job_wire import Appended

MAX_ROW_BYTES = 8 * 2**20
MAX_PROBLEMS = 10


def append(id: str, rows: Iterable[Any]) -> Call[Appended]:
    """Takes any number of rows, and stores them in order. An error's `appended_rows` says how far it came."""
    total = Appended(rows=0, bad_rows=0, problems=[])
    try:
        path = f"/v1/datasets/{segment(id, 'id')}/rows"
        _check(rows)
        for part in _split(rows):
            (added,) = yield [Request("POST", path, _body(part))]
            problems = [_renumbered(problem, total["rows"]) for problem in added["problems"]]
            total["rows"] += added["rows"]
            total["bad_rows"] += added["bad_rows"]
            total["problems"] = [*total["problems"], *problems][:MAX_PROBLEMS]
    except RewardlineError as error:
        error.appended_rows = total["rows"]
        raise
    return total


def _check(rows: object) -> None:
    # These would be iterated too, as characters, keys or columns.
    if isinstance(rows, (str, bytes, Mapping)) or hasattr(rows, "columns") or not isinstance(rows, Iterable):
        message = f"rows: expected a list or an iterator with a dict for each row, not a {type(rows).__name__}."
        raise RewardlineError("invalid_request", message, "rows")
    # A list can be read twice, so a row that cannot be sent is refused before any is.
    if isinstance(rows, (list, tuple)):
        for index, row in enumerate(rows):
            _measured(row, index)


def _split(rows: Iterable[Any]) -> Iterator[list[bytes]]:
    part: list[bytes] = []
    filled = 0.0
    try:
        for index, row in enumerate(rows):
            text, share = _measured(row, index)
            if part and filled + share > 1 / parts.PARTS_PER_LIMIT:
                yield part
                part, filled = [], 0
            part.append(text)
            filled += share
    except Exception:
        # An iterator cannot give these again, so they are stored before its error is raised.
        if part:
            yield part
        raise
    if part:
        yield part


def _measured(row: object, index: int) -> tuple[bytes, float]:
    """A row's JSON, and the share of one request's limits that it takes."""
    param = f"rows[{index}]"
    text = encode(row, param)
    shape = shape_of(text)
    # The request's object and its list of rows are two more values, and two more levels.
    if len(text) > MAX_ROW_BYTES:
        limit = f"{MAX_ROW_BYTES // 2**20} MiB"
    elif shape.values + 2 > parts.MAX_VALUES:
        limit = f"{parts.MAX_VALUES:,} JSON values"
    elif shape.depth + 2 > parts.MAX_DEPTH:
        limit = f"{parts.MAX_DEPTH} levels of JSON"
    else:
        return text, max((len(text) + 1) / parts.MAX_BYTES, shape.values / parts.MAX_VALUES)
    message = f"{param}: The row is over the limit of {limit}. Make it smaller, or several rows."
    raise OverLimitError("limit_exceeded", message, param)


def _renumbered(problem: str, first_row: int) -> str:
    """The platform counts lines within its request, and the caller counts rows within the call."""
    return re.sub(
        r"^Line ([\d,]+)(?=: )", lambda line: f"rows[{first_row + int(line[1].replace(',', '')) - 1}]", problem
    )


def _body(part: list[bytes]) -> Chunks:
    body = b'{"rows":[%s]}' % b",".join(part)
    return Chunks(len(body), lambda: iter([body]), "application/json")
