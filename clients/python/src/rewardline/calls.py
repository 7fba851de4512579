"""What each call sends and makes of the answers, with no I/O, so that the sync and async clients share it."""

from __future__ import annotations

import re
from collections.abc import Generator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, cast
from urllib.parse import quote

from rewardline.encoding import encode
from rewardline.errors import RewardlineError
from rewardline.gdpo import retake_gdpo
from rewardline.parts import Parts
from rewardline.wire import Advantage, Group, GroupResults, SavedScorer, Scorer, ScoreResponse, Usage


class Request(NamedTuple):
    method: str
    path: str
    body: bytes | None = None
    group_indices: Sequence[int] = ()

    def renumbered(self, text: str) -> str:
        """An error counts groups within its request, and the caller counts them within the call."""
        match = re.match(r"groups\[(\d+)\]", text)
        if not match or int(match[1]) >= len(self.group_indices):
            return text
        return f"groups[{self.group_indices[int(match[1])]}]{text[match.end() :]}"


T = TypeVar("T")
# A call yields requests that may be sent side by side, is given their answers in order, and returns its value.
Call = Generator[list[Request], list[Any], T]


def post(path: str, **fields: object) -> Call[dict[str, Any]]:
    given = {name: value for name, value in fields.items() if value is not None}
    (answer,) = yield [Request("POST", path, encode(given, "body"))]
    return dict(answer)


def list_of(things: str) -> Call[list[Any]]:
    (answer,) = yield [Request("GET", f"/v1/{things}")]
    return list(answer[things])


def save_scorer(name: str, scorer: Scorer) -> Call[SavedScorer]:
    return cast(SavedScorer, (yield from post("/v1/scorers", name=name, scorer=scorer)))


def get_scorer(name: str) -> Call[SavedScorer]:
    (answer,) = yield [Request("GET", f"/v1/scorers/{_segment(name)}")]
    return cast(SavedScorer, answer)


def delete_endpoint(name: str) -> Call[None]:
    yield [Request("DELETE", f"/v1/endpoints/{_segment(name)}")]


def score(
    scorer: Scorer,
    groups: Sequence[Group],
    advantage: Advantage | None = None,
    params: Mapping[str, Any] | None = None,
    expect_fingerprint: str | None = None,
) -> Call[ScoreResponse]:
    groups = list(groups)
    parts = Parts({"scorer": scorer, "advantage": advantage, "params": params}, groups)
    scored: dict[int, GroupResults] = {}
    answers: list[ScoreResponse] = []

    def send(some: list[list[int]]) -> Call[None]:
        # The first answer's fingerprint stops a scorer that changes meanwhile from scoring the rest.
        fingerprint = answers[0]["scorer"]["fingerprint"] if answers else expect_fingerprint
        received = yield [Request("POST", "/v1/score", parts.body(part, fingerprint), part) for part in some]
        for part, answer in zip(some, received):
            _check_answer(answer, [len(groups[index]["completions"]) for index in part])
            scored.update(zip(part, answer["groups"]))
            answers.append(answer)

    first, *later = parts.split(range(len(groups))) or [[]]
    yield from send([first])
    yield from send(later)
    yield from send(parts.split(index for index, group in scored.items() if _is_worth_resending(group)))

    results = list(scored.values())
    if len(answers) > 1:
        retake_gdpo(results, advantage)
    usage = Usage(
        input_tokens=sum(answer["usage"]["input_tokens"] for answer in answers),
        cached_tokens=sum(answer["usage"]["cached_tokens"] for answer in answers),
        cost_micros=sum(answer["usage"]["cost_micros"] for answer in answers),
    )
    response = answers[0]
    response["groups"], response["usage"] = results, usage
    return response


def _is_worth_resending(group: GroupResults) -> bool:
    return any(result["error"] and result["error"]["fault"] in ("platform", "endpoint") for result in group["results"])


def _check_answer(answer: Any, sizes: list[int]) -> None:
    """Results are matched to completions by position, so one that is missing would shift the rewards of the rest."""
    try:
        fits = [len(group["results"]) for group in answer["groups"]] == sizes and "fingerprint" in answer["scorer"]
    except (KeyError, TypeError):
        fits = False
    if not fits:
        raise RewardlineError("unexpected_answer", "The answer lacks a result for each completion. Check the URL.")


def _segment(name: str) -> str:
    # Dots alone would move to another route, however they were escaped.
    if not name.strip("."):
        raise RewardlineError("invalid_request", f"name: {name!r} cannot be a name.", "name")
    return quote(name, safe="")
