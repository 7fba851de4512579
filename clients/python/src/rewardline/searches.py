"""The calls about searches. They do no I/O."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rewardline import calls
from rewardline.calls import Call, Request, segment, with_query
from rewardline.polling import poll_until, polls
from rewardline.search_wire import Prompt, PromptResult, Search, SearchEvent, SearchFields, SearchList, Verdict
from rewardline.streams import Give, Stream, stream_pages
from rewardline.wire import Completion

if TYPE_CHECKING:
    from typing_extensions import Unpack

PAGE = 1000


def path_of(id: str, route: str = "") -> str:
    return f"/v1/searches/{segment(id, 'id')}{route}"


def create(
    prompt: Prompt | None = None, *, idempotency_key: str | None = None, **fields: Unpack[SearchFields]
) -> Call[Search]:
    """For one prompt with no generator, it returns once the search has ended or needs you. Otherwise at once."""
    return calls.post("/v1/searches", idempotency_key, prompt=prompt, **fields)


def get(id: str) -> Call[Search]:
    return calls.get(path_of(id))


def page(*, before: int | None = None, limit: int | None = None) -> Call[SearchList]:
    """One page, the newest first. `before` is the `next` of the page before."""
    return calls.get("/v1/searches", before=before, limit=limit)


def wait(id: str, *, on_progress: Callable[[Search], object] | None = None) -> Call[Search]:
    """Returns once it has ended or needs you, so look at its `status`."""
    return poll_until(path_of(id), lambda search: search["status"] != "running", on_progress)


def trace(id: str, *, start: int = 0, prompt: int | None = None, follow: bool = True) -> Stream[SearchEvent]:
    """Each draw and verdict, in order. With `follow` it goes on while the search is `running`."""
    for poll in polls(path_of(id)):
        # The status is read first, so that a search which ends meanwhile gets another round.
        (search,) = yield [poll]
        while (events := (yield [trace_request(id, start, prompt)])[0])["next"] > start:
            yield Give(events["events"])
            start = events["next"]
        if not follow or search["status"] != "running":
            return


def trace_request(id: str, start: int, prompt: int | None = None) -> Request:
    query = {"from": start, "limit": PAGE, "prompt": prompt}
    return Request("GET", with_query(path_of(id, "/trace"), query), is_patient=True)


def results(id: str) -> Stream[PromptResult]:
    """Each prompt's outcome as it stands now, in order."""
    return stream_pages(path_of(id, "/results"), "results", {}, PAGE)


def add_candidates(
    id: str, candidates: Sequence[Completion], *, last: bool | None = None, idempotency_key: str | None = None
) -> Call[Search]:
    """Answers `needs_candidates`. `last` says that there will be no more."""
    return calls.post(path_of(id, "/candidates"), idempotency_key, candidates=candidates, last=last)


def add_verdicts(id: str, verdicts: Sequence[Verdict], *, idempotency_key: str | None = None) -> Call[Search]:
    """Answers `needs_verdicts`."""
    return calls.post(path_of(id, "/verdicts"), idempotency_key, verdicts=verdicts)


def cancel(id: str) -> Call[Search]:
    """What it has found is kept, and paid for."""
    return calls.answer_to(Request("POST", path_of(id, "/cancel")))


def delete(id: str) -> Call[None]:
    return calls.delete(path_of(id))
