"""The parts of the client that do no I/O."""

from __future__ import annotations

import email.utils
import json
import random
from typing import Any

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from proxy import refusal
from rewardline import RewardlineError, attempts
from rewardline.calls import Request
from rewardline.encoding import encode, shape_of
from rewardline.parts import Parts
from rewardline.settings import Settings

texts = st.text('"\\[]{},é\n', max_size=5)
documents = st.recursive(
    st.none() | st.integers() | texts, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=20
)


def walk(value: Any) -> tuple[int, int]:
    if not isinstance(value, (list, dict)):
        return 1, 0
    children = [walk(child) for child in (value.values() if isinstance(value, dict) else value)]
    return 1 + sum(count for count, _ in children), 1 + max((depth for _, depth in children), default=0)


@given(documents)
def test_json_is_measured_as_if_it_were_parsed(document: Any) -> None:
    assert shape_of(encode(document, "")) == walk(document)


@given(st.lists(st.integers(1, 8192), max_size=10))
def test_parts_hold_every_group_once_and_in_order(sizes: list[int]) -> None:
    groups = [{"id": id, "prompt": "", "completions": [""] * size} for id, size in enumerate(sizes)]
    parts = Parts({"scorer": "text"}, groups)
    sent = [json.loads(parts.body(part, None))["groups"] for part in parts.split(range(len(groups)))]
    assert sum(sent, []) == groups
    assert all(sum(len(group["completions"]) for group in part) <= 8192 for part in sent)


def new_attempts(overload_wait_s: float = 3600) -> attempts.Attempts:
    return attempts.Attempts(Request("GET", "/"), Settings("http://127.0.0.1", "", 7, overload_wait_s, None))


def test_delays_double_up_to_a_cap_and_leave_the_trainers_seed_alone(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(attempts, "FIRST_DELAY_S", 0.25)
    request, state = new_attempts(), random.getstate()
    for most in (0.25, 0.5, 1, 2, 4, 8, 8):
        assert most / 2 <= request.delay_after(httpx.Response(502)) <= most
    assert random.getstate() == state


@pytest.mark.parametrize(
    ("header", "delay_s"),
    [("30", 30), (email.utils.formatdate(1040, usegmt=True), 40), ("inf", 3600), ("nan", 0), ("soon", 0), ("-1", 0)],
)
def test_retry_after(monkeypatch: pytest.MonkeyPatch, header: str, delay_s: float) -> None:
    monkeypatch.setattr(attempts.time, "time", lambda: 1000)
    response = httpx.Response(429, headers={"retry-after": header})
    assert new_attempts().delay_after(response) == pytest.approx(delay_s, abs=0.002)


def test_a_full_queue_is_not_waited_for_forever() -> None:
    with pytest.raises(RewardlineError, match="overloaded"):
        new_attempts(overload_wait_s=0).delay_after(httpx.Response(503, json=refusal(503, "overloaded").body))
