"""A call says what to send and what to make of the answers. It does no I/O, so both clients share it."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, cast
from urllib.parse import quote, urlencode

from rewardline.encoding import encode
from rewardline.errors import RewardlineError


class Chunks(NamedTuple):
    """A body that is read anew for each attempt. httpx keeps one of plain bytes until the garbage collector runs."""

    size: int
    read: Callable[[], Iterator[bytes]]
    content_type: str = "application/octet-stream"


class Request(NamedTuple):
    method: str
    path: str
    body: bytes | Chunks | None = None
    group_indices: Sequence[int] = ()
    # Its 402 is handed to the call as its answer, since raising it would lose the paid answers beside it.
    is_charged: bool = False
    idempotency_key: str | None = None
    delay_s: float = 0
    # For work that goes on without its caller: an outage uses up time and not retries.
    is_patient: bool = False
    # Its answer is the response, with the body unread.
    is_stream: bool = False
    # Called in the caller's thread, without waiting for the requests beside it.
    on_answer: Callable[[], object] = lambda: None

    def renumbered(self, text: str) -> str:
        """An error counts groups within its request, and the caller counts them within the call."""
        match = re.match(r"groups\[(\d+)\]", text)
        if not match or int(match[1]) >= len(self.group_indices):
            return text
        return f"groups[{self.group_indices[int(match[1])]}]{text[match.end() :]}"


T = TypeVar("T")
# A call yields requests that may be sent side by side, is given their answers in order, and returns its value.
# A request's error is raised in the call.
Call = Generator[list[Request], list[Any], T]


def answer_to(request: Request) -> Call[T]:
    (answer,) = yield [request]
    return cast(T, answer)


def get(path: str, **query: object) -> Call[T]:
    return answer_to(Request("GET", with_query(path, query)))


def post(path: str, idempotency_key: str | None = None, /, **fields: object) -> Call[T]:
    given = {name: value for name, value in fields.items() if value is not None}
    return answer_to(Request("POST", path, encode(given, "body"), idempotency_key=idempotency_key))


def delete(path: str) -> Call[None]:
    yield [Request("DELETE", path)]


def list_of(things: str) -> Call[list[Any]]:
    (answer,) = yield [Request("GET", f"/v1/{things}")]
    return list(answer[things])


def delete_endpoint(name: str) -> Call[None]:
    return delete(f"/v1/endpoints/{segment(name)}")


def segment(name: str, param: str = "name") -> str:
    if not isinstance(name, str):
        raise RewardlineError("invalid_request", f"{param}: expected a string, not a {type(name).__name__}.", param)
    # Dots alone would move to another route, however they were escaped.
    if not name.strip("."):
        raise RewardlineError("invalid_request", f"{param}: {name!r} cannot be a name.", param)
    return quote(name, safe="")


def with_query(path: str, query: Mapping[str, object]) -> str:
    # A file's name need not be UTF-8.
    text = urlencode({name: value for name, value in query.items() if value is not None}, errors="replace")
    return f"{path}?{text}" if text else path
