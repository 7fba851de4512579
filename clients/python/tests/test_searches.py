from __future__ import annotations

import asyncio
import itertools
import threading
from typing import Any

import numpy
import pytest

from proxy import Proxy, lose_the_answer
from rewardline import AsyncRewardline, Rewardline, RewardlineError, parts, searches
from samples import Call, Customer

ASKED: dict[str, Any] = {"prompt": "Count.", "costs": {"draw": 1, "verify": 3}, "budget": {"max_draws": 30}}
AT_ONCE: dict[str, Any] = {**ASKED, "candidates": ["0", "1"], "policy": "fixed", "parallel": 2}


def test_the_plain_routes_take_a_search_from_its_candidates_to_its_deletion(call: Call) -> None:
    search = call("searches.create", **ASKED, verifier={"type": "caller"})
    id = search["id"]
    assert search["needs"] == {"candidates": 3}
    call("searches.add_candidates", id, ["a", "b"], last=True)
    assert call("searches.wait", id)["needs"] == {"verdicts": [{"index": 0, "completion": "a"}]}
    assert call("searches.add_verdicts", id, [{"index": 0, "passed": True}])["cost"] == 5
    assert [event["type"] for event in call("searches.trace", id, start=1)] == ["draw", "verdict"]
    assert call("searches.list", limit=1)["searches"][0]["id"] == id
    assert call("searches.cancel", id)["status"] == "found"
    call("searches.delete", id)
    with pytest.raises(RewardlineError) as caught:
        call("searches.get", id)
    assert caught.value.code == "not_found"


def test_a_trace_and_results_are_followed_past_their_pages(call: Call, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(searches, "PAGE", 2)
    prompts = [{"prompt": f"{number}", "reference": "a", "candidates": ["a"]} for number in range(5)]
    id = call("searches.create", prompts=prompts, verifier="text")["id"]
    assert [event["event"] for event in call("searches.trace", id)] == list(range(10))
    assert [event["prompt"] for event in call("searches.trace", id, prompt=4)] == [4, 4]
    assert [result["prompt"] for result in call("searches.results", id)] == list("01234")


def test_run_reads_no_more_than_is_drawn_and_pays_once(call: Call, proxy: Proxy, customer: Customer) -> None:
    customer(100)
    endless, events = map(str, itertools.count()), []

    def generate(_: int) -> Any:
        proxy.faults.append(lose_the_answer)
        return endless

    proxy.faults.append(lose_the_answer)
    search = call("searches.run", **ASKED, verifier="text", reference="1", generate=generate, on_event=events.append)
    assert (search["best"]["index"], search["drawn"], search["verified"], next(endless)) == (1, 6, 2, "6")
    assert [event["event"] for event in events] == list(range(8))
    assert len(call("searches.list")["searches"]) == 1
    assert call("balance")["balance_micros"] == 100 - 2 * 2


@pytest.mark.parametrize("parts_per_limit", [4, 10**9])
def test_run_keeps_what_is_over_and_goes_on_once_generate_runs_dry(
    call: Call, monkeypatch: pytest.MonkeyPatch, parts_per_limit: int
) -> None:
    monkeypatch.setattr(parts, "PARTS_PER_LIMIT", parts_per_limit)
    turns = [list("01234"), []]
    search = call("searches.run", **ASKED, generate=lambda _: turns.pop(0), verify=lambda it: numpy.bool_(it == "4"))
    assert (search["best"]["completion"], search["drawn"], search["verified"], turns) == ("4", 5, 5, [])


def test_a_verify_that_raises_or_gives_no_verdict_is_a_verifiers_error(call: Call) -> None:
    def verify(completion: str) -> Any:
        return {"none": None, "word": "yes", "nan": float("nan"), "wrong": {"passed": False}}[completion]

    search = call("searches.run", **ASKED, candidates=["absent", "none", "word", "nan", "wrong"], verify=verify)
    assert (search["status"], search["best"]["index"], search["best"]["passed"]) == ("exhausted", 0, None)
    verdicts = [event for event in call("searches.trace", search["id"]) if event["type"] == "verdict"]
    assert [event["index"] for event in verdicts if event["passed"] is not None] == [4]
    assert "KeyError: 'absent'" in verdicts[0]["error"]["message"]


def test_several_are_verified_at_once_by_their_scores(call: Call) -> None:
    together = threading.Barrier(2, timeout=60)

    def verify(completion: str) -> float:
        together.wait()
        return float(completion)

    best = call("searches.run", **AT_ONCE, pass_threshold=1, verify=verify)["best"]
    assert (best["index"], best["passed"]) == (1, True)


def test_a_lone_verification_stays_in_the_callers_thread(client: Rewardline) -> None:
    mine = threading.current_thread()
    search = client.searches.run(**ASKED, candidates=["a"], verify=lambda _: threading.current_thread() is mine)
    assert search["status"] == "found"


@pytest.mark.parametrize(("turns", "message"), [([], "StopIteration"), (["text"], "a list of completions")])
def test_a_generate_that_fails_cancels_the_search(call: Call, turns: list[Any], message: str) -> None:
    given = iter([list("012"), *turns])
    with pytest.raises(RewardlineError, match=message) as caught:
        call("searches.run", **ASKED, generate=lambda _: next(given), verify=lambda _: False)
    search = caught.value.search
    assert (caught.value.code, search["status"], search["best"]["index"]) == ("generate_failed", "cancelled", 1)


def test_an_interrupt_cancels_the_search(client: Rewardline) -> None:
    def verify(_: str) -> bool:
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        client.searches.run(**ASKED, candidates=["a"], verify=verify)
    search = caught.value.search
    assert (search["status"], search["verified"], search["best"]["completion"]) == ("cancelled", 0, "a")


def test_a_cancelled_task_keeps_the_pass_that_it_had_reached(client: Rewardline) -> None:
    async def main() -> None:
        async def verify(completion: str) -> bool:
            if completion == "0":
                await asyncio.Event().wait()
            asyncio.get_running_loop().call_soon(task.cancel)
            return True

        async with AsyncRewardline() as running:
            task = asyncio.ensure_future(running.searches.run(**AT_ONCE, verify=verify))
            with pytest.raises(asyncio.CancelledError):
                await task

    asyncio.run(main())
    search = client.searches.get(client.searches.list(limit=1)["searches"][0]["id"])
    assert (search["ended_at"] is not None, search["best"]["index"], search["best"]["passed"]) == (True, 1, True)


def test_a_search_is_cancelled_though_its_creation_was_never_answered(proxy: Proxy, customer: Customer) -> None:
    customer(100)

    async def main() -> list[str]:
        loop, is_cancelled = asyncio.get_running_loop(), threading.Event()

        def cancel(_: object) -> None:
            loop.call_soon_threadsafe(lambda: (task.cancel(), is_cancelled.set()))
            is_cancelled.wait()

        proxy.faults.append(cancel)
        async with AsyncRewardline() as client:
            task = asyncio.ensure_future(client.searches.run(**ASKED, generate=lambda _: [], verify=bool))
            with pytest.raises(asyncio.CancelledError):
                await task
            return [search["status"] for search in (await client.searches.list())["searches"]]

    assert asyncio.run(main()) == ["cancelled"]


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"verifier": "text"}, "generate"),
        ({"verifier": "text", "candidates": ["a"], "generate": list}, "generate"),
        ({"verifier": {"type": "caller"}, "candidates": ["a"]}, "verify"),
        ({"verifier": "text", "candidates": ["a"], "verify": bool}, "verify"),
        ({"verifer": "text", "candidates": ["a"]}, "verifer"),
    ],
)
def test_run_refuses_what_could_not_end_or_would_be_ignored(call: Call, fields: dict[str, Any], param: str) -> None:
    with pytest.raises(RewardlineError) as caught:
        call("searches.run", **ASKED, **fields)
    assert (caught.value.param, caught.value.search) == (param, None)
