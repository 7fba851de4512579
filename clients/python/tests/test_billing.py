"""At the default prices a check costs 2 micro-units, so GROUP costs 4."""

from __future__ import annotations

import datetime
import pickle
import random
from collections.abc import Callable
from typing import Any

import httpx
import pytest

from proxy import Proxy, lose_the_answer
from rewardline import Rewardline, RewardlineError, attempts
from samples import ABOVE_MEAN, CHECKPOINT, GROUP, Call, Customer, values_of

TRANSIENT = {"score": None, "error": {"code": "verifier_failed", "message": "It crashed.", "fault": "platform"}}


def lose_scores(*rows: int) -> Callable[[Any], None]:
    def edit(answer: Any) -> None:
        for row in rows:
            answer["groups"][0]["results"][row] = TRANSIENT

    return edit


def leaves_of(value: Any, path: str = "") -> dict[str, Any]:
    if not isinstance(value, (dict, list)):
        return {path: value}
    children = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for name, child in children for at, leaf in leaves_of(child, f"{path}.{name}").items()}


@pytest.mark.usefixtures("a_part_for_each_group")
def test_the_estimate_the_charge_and_the_usage_agree(call: Call, customer: Customer) -> None:
    customer(100)
    counts = {"input_tokens": 0, "cached_tokens": 0, "checks": 6, "sandbox_ms": 0, "endpoint_calls": 0}
    assert call("prices")["prices"]["checks"] == 2_000_000
    assert call("estimate", "text", [GROUP] * 3) == {"cost_micros": 12, "max_cost_micros": 12, "usage": counts}
    assert call("score", "text", [GROUP] * 3)["usage"] == {**counts, "cost_micros": 12}
    assert call("balance") == {"balance_micros": 88, "held_micros": 0}
    totals = {"requests": 3, "completions": 6, **counts, "cost_micros": 12}
    assert call("usage", by=["scorer"])["rows"] == [{"scorer": "text", **totals}]
    earlier = call("usage", first_day=datetime.date(2020, 1, 1), last_day="2020-01-31")
    assert (earlier["from"], earlier["to"], earlier["rows"]) == ("2020-01-01", "2020-01-31", [])


def test_counting_within_a_group_gives_the_same_bill_each_time(call: Call, proxy: Proxy) -> None:
    groups = [{**GROUP, "prompt": "Name the capital of France. " * 10}]
    first, second = (call("score", CHECKPOINT, groups, count_cached="within_group")["usage"] for _ in range(2))
    assert first == second
    assert proxy.seen[0].body["count_cached"] == "within_group"


def test_a_request_whose_answer_was_lost_is_charged_once(call: Call, proxy: Proxy, customer: Customer) -> None:
    customer(100)
    proxy.faults = [lose_the_answer]
    assert values_of(call("score", "text", [GROUP])) == [[1, 0]]
    assert len(proxy.seen) == 2
    assert call("balance")["balance_micros"] == 96


def test_a_429_is_waited_out_and_uses_no_retry(
    call: Call, proxy: Proxy, customer: Customer, operator: httpx.Client, monkeypatch: pytest.MonkeyPatch
) -> None:
    account = customer(100, requests_per_minute=1)
    call("score", "text", [GROUP])
    asked_waits_s: list[float] = []

    def skip_the_wait(response: httpx.Response) -> float:
        asked_waits_s.append(float(response.headers["retry-after"]))
        if len(asked_waits_s) == 4:
            operator.post(f"/v1/accounts/{account}", json={"requests_per_minute": 1000}).raise_for_status()
        return 0

    monkeypatch.setattr(attempts, "_retry_after_s", skip_the_wait)
    assert values_of(call("score", "text", [GROUP])) == [[1, 0]]
    assert len(asked_waits_s) == 4
    assert min(asked_waits_s) >= 1
    assert call("balance")["balance_micros"] == 92


@pytest.mark.usefixtures("a_part_for_each_group")
def test_a_402_is_not_retried_and_keeps_what_was_paid_for(call: Call, proxy: Proxy, customer: Customer) -> None:
    customer(9)
    with pytest.raises(RewardlineError) as caught:
        call("score", "text", [GROUP] * 4)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, error.status, len(proxy.seen)) == ("insufficient_credit", 402, 4)
    assert (len(error.partial["groups"]), error.partial["usage"]["cost_micros"]) == (4, 8)
    assert values_of({"groups": filter(None, error.partial["groups"])}) == [[1, 0]] * 2
    with pytest.raises(RewardlineError, match="Add credit") as caught:
        call("score", "text", [GROUP])
    assert caught.value.partial is None


def test_a_resend_that_credit_does_not_cover_leaves_the_null(call: Call, proxy: Proxy, customer: Customer) -> None:
    customer(4)
    proxy.faults = [lose_scores(1)]
    assert values_of(call("score", "text", [GROUP])) == [[1, None]]
    assert len(proxy.seen) == 2


SWITCH = {"type": "switch", "on": "reference", "cases": {"Paris": "text"}}


@pytest.mark.parametrize("scorer", [ABOVE_MEAN, {"type": "recipe", "formula": "s", "components": {"s": SWITCH}}])
def test_a_group_that_counts_as_a_whole_is_resent_whole(call: Call, proxy: Proxy, scorer: Any) -> None:
    group = {**GROUP, "completions": [{"text": text, "token_count": 1} for text in GROUP["completions"]]}
    proxy.faults = [lose_scores(1), lose_scores(0, 1)]
    (scores,) = values_of(call("score", scorer, [group]))
    assert proxy.seen[1].body["groups"] == [group]
    assert [score is None for score in scores] == [False, True]


@pytest.mark.parametrize("kind", ["grpo", "dr_grpo", "rloo", "gdpo"])
@pytest.mark.parametrize(
    "fields",
    [
        {"components": {name: {"type": "field", "path": name} for name in "ab"}, "formula": "a + 2 * b"},
        {"channels": {"a": "metadata.a", "b": {"formula": "metadata.b", "mask": "metadata.a > 1", "weight": 3}}},
    ],
)
def test_advantages_after_a_resend_are_the_platforms(proxy: Proxy, kind: str, fields: Any) -> None:
    rng, scorer = random.Random(0), {"type": "recipe", **fields}
    # The platform refuses a component's weight, except with GDPO.
    weights = {"weights": {"a": 0.5}} if kind == "gdpo" or "channels" in fields else {}
    with Rewardline() as client:
        for options in [{}, {"epsilon": 0.1, **weights}] * 4:
            rows = [{"a": rng.choice([None, 0, 2, 2, 3.5]), "b": rng.choice([0, 1])} for _ in range(7)]
            completions = [{"text": "", "metadata": row} for row in rows]
            groups = [{"prompt": "", "completions": some} for some in (completions[:4], completions[4:])]
            whole = client.score(scorer, groups, advantage={"type": kind, **options})
            proxy.faults = [lose_scores(1, 3)]
            mended = client.score(scorer, groups, advantage={"type": kind, **options})
            assert proxy.seen[-1].body["groups"] == [{"prompt": "", "completions": completions[1:4:2]}]
            assert leaves_of(mended["groups"]) == pytest.approx(leaves_of(whole["groups"]), abs=1e-9)
