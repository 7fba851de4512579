"""Watches work that goes on in the background."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from rewardline.calls import Call, Request, T

FIRST_POLL_S = 0.025
MAX_POLL_S = 1.0


def polls(path: str) -> Iterator[Request]:
    """Endless, and quick at first, so that a small job is not kept waiting."""
    # The first is not patient, so that a wrong URL is reported soon.
    yield Request("GET", path)
    delay_s = FIRST_POLL_S
    while True:
        yield Request("GET", path, delay_s=delay_s, is_patient=True)
        delay_s = min(1.5 * delay_s, MAX_POLL_S)


def poll_until(path: str, is_done: Callable[[T], bool], on_progress: Callable[[T], object] | None) -> Call[T]:
    requests = polls(path)
    while True:
        latest: T = (yield [next(requests)])[0]
        if on_progress:
            on_progress(latest)
        if is_done(latest):
            return latest
