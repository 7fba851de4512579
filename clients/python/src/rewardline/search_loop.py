"""The state of one `searches.run`. It does no I/O and never calls `generate` or `verify`, so both clients share it."""

from __future__ import annotations

import math
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from rewardline import parts, searches
from rewardline.calls import Call, Request
from rewardline.encoding import encode, shape_of
from rewardline.errors import RewardlineError
from rewardline.polling import polls
from rewardline.search_wire import Candidate, Prompt, Search, SearchEvent, SearchFields, Verdict
from rewardline.wire import Completion

UNENDED = ("running", "needs_candidates", "needs_verdicts")
ERROR_CHARACTERS = 2000


class Watchers(NamedTuple):
    on_event: Callable[[SearchEvent], object] | None
    on_progress: Callable[[Search], object] | None


def with_roles(fields: SearchFields, has_generate: bool, has_verify: bool) -> SearchFields:
    """A search that waits for a function which it was not given would never end, so that is refused."""

    def refusal(param: str, problem: str) -> RewardlineError:
        return RewardlineError("invalid_request", f"{param}: {problem}.", param)

    sources = [name for name in ("candidates", "generator", "prompts", "dataset") if fields.get(name) is not None]
    if has_generate and sources:
        raise refusal("generate", f"it cannot be used with {sources[0]}, so leave one out")
    if not has_generate and not sources:
        raise refusal("generate", "give this function, or candidates, or a generator")
    verifier = fields.get("verifier")
    is_caller = isinstance(verifier, Mapping) and verifier.get("type") == "caller"
    if has_verify and verifier is not None and not is_caller:
        raise refusal("verify", "it cannot be used with a verifier, so leave one out")
    if is_caller and not has_verify:
        raise refusal("verify", "give this function, or a scorer as the verifier")
    # In the background, so that its id is known before any work is done, and an interrupt can cancel it.
    return {**fields, "verifier": {"type": "caller"} if has_verify else verifier, "background": True}


class Loop:
    def __init__(self, prompt: Prompt | None, fields: SearchFields, key: str | None, watchers: Watchers) -> None:
        self.search: Search
        self._watchers = watchers
        self._next_event = 0
        self._spare: list[Completion] = []
        self._verdicts: dict[int, Verdict] = {}
        self._polls: Iterator[Request] = iter(())
        self._create = partial(searches.create, prompt, idempotency_key=key or str(uuid.uuid4()), **fields)
        # A request whose answer must not be lost. It has its key, so that an interrupt can send it again.
        self._unanswered: Callable[[], Call[Search]] | None = None

    @property
    def has_ended(self) -> bool:
        return self.search["status"] not in UNENDED

    @property
    def to_generate(self) -> int:
        return 0 if self._spare else (self.search["needs"] or {}).get("candidates", 0)

    @property
    def to_verify(self) -> list[Candidate]:
        return (self.search["needs"] or {}).get("verdicts", [])

    def start(self) -> Call[None]:
        yield from self._insist(self._create)
        # With a key that was used before, that answer is the old one.
        self._polls = polls(searches.path_of(self.search["id"]))
        (self.search,) = yield [next(self._polls)]
        yield from self._report()

    def advance(self) -> Call[None]:
        """Posts what the search needs, or waits for it."""
        if self.search["status"] == "running":
            (self.search,) = yield [next(self._polls)]
        else:
            yield from self._post_verdicts() if self.to_verify else self._post_candidates()
            self._polls = polls(searches.path_of(self.search["id"]))
        yield from self._report()

    def stop(self) -> Call[None]:
        """Cancels the search, with any verdicts that were reached, since one may be the pass that was looked for."""
        with suppress(RewardlineError):
            if self._unanswered:
                yield from self._insist(self._unanswered)
            elif any("error" not in verdict for verdict in list(self._verdicts.values())):
                yield from self._post_verdicts()
        if hasattr(self, "search") and not self.has_ended:
            with suppress(RewardlineError):
                self.search = yield from searches.cancel(self.search["id"])

    def explain(self, error: BaseException) -> None:
        """Gives the search to whoever catches the error, be it an interrupt."""
        with suppress(AttributeError):
            error.__dict__["search"] = self.search

    @contextmanager
    def generating(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise RewardlineError("generate_failed", f"generate failed: {_described(error)}") from error

    def keep_candidates(self, given: Any, count: int) -> None:
        if isinstance(given, (str, bytes, Mapping)) or not isinstance(given, Iterable):
            raise TypeError(f"It must return a list of completions, and not a {type(given).__name__}.")
        # An iterator may be endless, and pays for each item as it is read.
        self._spare = list(islice(given, count) if isinstance(given, Iterator) else given)

    @contextmanager
    def verifying(self, candidate: Candidate) -> Iterator[Callable[[object], None]]:
        """Gives a function that takes what `verify` returned. An exception is a verifier's error."""
        index, verdicts = candidate["index"], self._verdicts
        try:
            yield lambda given: verdicts.update({index: _verdict_of(index, given)})
        except Exception as error:
            verdicts[index] = {"index": index, "error": _described(error)[:ERROR_CHARACTERS]}

    def _post_candidates(self) -> Call[None]:
        taken, filled = 0, 0.0
        for completion in self._spare[: (self.search["needs"] or {})["candidates"]]:
            encoded = encode(completion, "candidates")
            filled += max(len(encoded) / parts.MAX_BYTES, shape_of(encoded).values / parts.MAX_VALUES)
            if taken and filled > 1 / parts.PARTS_PER_LIMIT:
                break
            taken += 1
        some, self._spare = self._spare[:taken], self._spare[taken:]
        self.search = yield from searches.add_candidates(self.search["id"], some, last=not some)

    def _post_verdicts(self) -> Call[None]:
        reached, self._verdicts = self._verdicts, {}
        verdicts = [
            reached.get(each["index"], Verdict(index=each["index"], error="The search was interrupted."))
            for each in self.to_verify
        ]
        return self._insist(
            partial(searches.add_verdicts, self.search["id"], verdicts, idempotency_key=str(uuid.uuid4()))
        )

    def _insist(self, call: Callable[[], Call[Search]]) -> Call[None]:
        self._unanswered = call
        try:
            self.search = yield from call()
        except RewardlineError:
            self._unanswered = None
            raise
        self._unanswered = None

    def _report(self) -> Call[None]:
        on_event, on_progress = self._watchers
        if on_progress:
            on_progress(self.search)
        while on_event:
            (page,) = yield [searches.trace_request(self.search["id"], self._next_event)]
            if not page["events"]:
                break
            self._next_event = page["next"]
            for event in page["events"]:
                on_event(event)


def _verdict_of(index: int, given: Any) -> Verdict:
    fields = {name: _plain(value) for name, value in given.items()} if isinstance(given, Mapping) else {}
    if not fields:
        given = _plain(given)
        fields = {"passed" if isinstance(given, bool) else "score": given}
    passed, score = fields.get("passed"), fields.get("score")
    is_score = isinstance(score, (int, float)) and not isinstance(score, bool) and math.isfinite(score)
    if (isinstance(passed, bool) and (is_score or score is None)) or (passed is None and is_score):
        return {"index": index, "passed": passed, "score": score}
    raise TypeError(f'verify must return True, False, a finite score or {{"passed", "score"}}, and not {given!r:.200}.')


def _plain(value: Any) -> Any:
    """A scalar of numpy or torch, as Python's own."""
    return value.tolist() if hasattr(value, "tolist") else value


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
