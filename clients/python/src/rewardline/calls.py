"""What each call sends and makes of the answers, with no I/O, so that the sync and async clients share it."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, cast
from urllib.parse import quote, urlencode

from rewardline.advantages import retake_gdpo, retake_within_group
from rewardline.encoding import encode
from rewardline.errors import RewardlineError
from rewardline.parts import Parts
from rewardline.resends import merged, narrowed, rows_to_resend
from rewardline.wire import Advantage, CountCached, Group, GroupResults, SavedScorer, Scorer, ScoreResponse, Usage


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


def save_scorer(name: str, scorer: Scorer) -> Call[SavedScorer]:
    return post("/v1/scorers", name=name, scorer=scorer)


def get_scorer(name: str) -> Call[SavedScorer]:
    return get(f"/v1/scorers/{segment(name)}")


def delete_endpoint(name: str) -> Call[None]:
    return delete(f"/v1/endpoints/{segment(name)}")


def score(
    scorer: Scorer,
    groups: Sequence[Group],
    advantage: Advantage | None = None,
    params: Mapping[str, Any] | None = None,
    expect_fingerprint: str | None = None,
    count_cached: CountCached | None = None,
) -> Call[ScoreResponse]:
    groups = list(groups)
    fields = {"scorer": scorer, "advantage": advantage, "params": params, "count_cached": count_cached}
    scored: dict[int, GroupResults] = {}
    resent_rows: dict[int, list[int]] = {}
    answers: list[ScoreResponse] = []

    def send(parts: Parts, some: list[list[int]], indices: Sequence[int]) -> Call[RewardlineError | None]:
        """`indices` gives each group of `parts` its place in the call. Returns any refusal for want of credit."""
        # The first answer's fingerprint stops a scorer that changes meanwhile from scoring the rest.
        fingerprint = answers[0]["scorer"]["fingerprint"] if answers else expect_fingerprint
        requests = [
            Request("POST", "/v1/score", parts.body(part, fingerprint), [indices[at] for at in part], is_charged=True)
            for part in some
        ]
        received = yield requests
        for request, answer in zip(requests, received):
            if not isinstance(answer, RewardlineError):
                keep(request.group_indices, answer)
        return next((answer for answer in received if isinstance(answer, RewardlineError)), None)

    def keep(indices: Sequence[int], answer: ScoreResponse) -> None:
        _check_answer(answer, [len(resent_rows.get(index) or groups[index]["completions"]) for index in indices])
        answers.append(answer)
        for index, group in zip(indices, answer["groups"]):
            if index in scored:
                scored[index] = merged(scored[index], group, resent_rows[index])
                retake_within_group(scored[index], advantage)
            else:
                scored[index] = group

    parts, every = Parts(fields, groups), range(len(groups))
    first, *later = parts.split(every) or [[]]
    if refusal := (yield from send(parts, [first], every)):
        raise refusal
    refusal = yield from send(parts, later, every)
    if not refusal:
        settings = answers[0]["scorer"]
        resent_rows = {index: rows for index in every if (rows := rows_to_resend(scored[index], settings))}
        resent = Parts(fields, [narrowed(groups[index], rows) for index, rows in resent_rows.items()])
        # A refusal here is let pass: every group has its paid answer, in which a null stands with its reason.
        yield from send(resent, resent.split(range(len(resent_rows))), list(resent_rows))

    results = list(scored.values())
    if len(answers) > 1:
        retake_gdpo(results, advantage)
    usage = cast(Usage, summed([answer["usage"] for answer in answers]))
    if refusal:
        refusal.partial = {"groups": [scored.get(index) for index in every], "usage": usage}
        raise refusal
    return {**answers[0], "groups": results, "usage": usage}


def summed(counts: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    return {name: sum(each[name] for each in counts) for name in counts[0]}


def _check_answer(answer: Any, sizes: list[int]) -> None:
    """Results are matched to completions by position, so one that is missing would shift the rewards of the rest."""
    try:
        fits = [len(group["results"]) for group in answer["groups"]] == sizes and "fingerprint" in answer["scorer"]
    except (KeyError, TypeError):
        fits = False
    if not fits:
        raise RewardlineError("unexpected_answer", "The answer lacks a result for each completion. Check the URL.")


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
