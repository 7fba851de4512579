from __future__ import annotations

import asyncio
import json
import multiprocessing
import pickle
import random
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pytest

from proxy import HANG_UP, Proxy, Reply, Seen, refusal
from rewardline import AsyncRewardline, Rewardline, RewardlineError, parts
from samples import CHECKPOINT, GROUP, KEY, ROOT, Call, values_of


def lose_a_score(fault: str) -> Callable[[Any], None]:
    error = {"code": "verifier_failed", "message": "It crashed.", "fault": fault}
    return lambda answer: answer["groups"][-1]["results"][0].update(score=None, error=error)


def test_a_call_past_the_limit_goes_in_parts_of_whole_groups(call: Call, proxy: Proxy) -> None:
    completions = [{"text": "", "token_count": count} for count in range(1000)]
    groups = [{"id": id, "prompt": "", "completions": completions, "metadata": {"id": id}} for id in range(9)]
    response = call("score", {"type": "recipe", "formula": "1000 * metadata.id + tokens"}, groups)
    assert sum(values_of(response), []) == list(range(9000))
    assert [group["id"] for group in response["groups"]] == list(range(9))
    assert [seen.body["expect_fingerprint"] for seen in proxy.seen] == [None] + [response["scorer"]["fingerprint"]] * 4
    assert len({seen.key for seen in proxy.seen}) == 5


@pytest.mark.usefixtures("a_part_for_each_group")
def test_usage_is_summed_over_parts(call: Call) -> None:
    one, three = (call("score", CHECKPOINT, [GROUP] * count)["usage"]["input_tokens"] for count in (1, 3))
    assert three == 3 * one > 0
    assert CHECKPOINT in [model["name"] for model in call("list_models")]
    assert call("pull_model", CHECKPOINT)["name"] == CHECKPOINT


@pytest.mark.usefixtures("a_part_for_each_group")
def test_a_scorer_that_changes_between_parts_is_refused(call: Call, proxy: Proxy, url: str) -> None:
    direct = Rewardline(url)
    direct.save_scorer("moving", "text")
    proxy.faults = [lambda _: direct.save_scorer("moving", {"type": "text", "match": "contains"})]
    with pytest.raises(RewardlineError) as caught:
        call("score", "moving", [GROUP] * 4)
    assert (caught.value.code, caught.value.status) == ("fingerprint_mismatch", 409)


@pytest.mark.usefixtures("a_part_for_each_group")
def test_an_error_counts_groups_within_the_call(call: Call) -> None:
    with pytest.raises(RewardlineError, match=r"^groups\[2\]\.referense") as caught:
        call("score", "text", [GROUP, GROUP, {**GROUP, "referense": 1}])
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.code, copy.param, copy.status) == ("invalid_request", "groups[2].referense", 400)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"completions": [""] * 8193}, "8,192 completions"),
        ({"prompt": "é" * 2**23}, "16 MiB"),
        ({"reference": [0] * 500_000}, "500,000 JSON values"),
        ({"reference": json.loads("[" * 62 + "]" * 62)}, "64 levels"),
        ({"reference": object()}, "the type object"),
        ({"completions": None}, "a list of completions"),
    ],
)
def test_an_unsendable_group_is_refused_before_any_is_sent(call: Call, proxy: Proxy, change: Any, message: str) -> None:
    with pytest.raises(RewardlineError, match=rf"^groups\[1\]: .*{message}"):
        call("score", "text", [GROUP, {**GROUP, **change}])
    assert proxy.seen == []


@pytest.mark.usefixtures("a_part_for_each_group")
def test_gdpo_over_parts_is_trls(client: Rewardline) -> None:
    for case in json.loads((ROOT / "test/fixtures/references/trl-advantages.json").read_text())["cases"]:
        weights = {f"r{index}": weight for index, weight in enumerate(case["weights"])}
        components = {name: {"type": "field", "path": name} for name in weights}
        formula = " + ".join(f"({name} ?? 0)" for name in weights) + " + metadata.is_scored"
        scorer = {"type": "recipe", "components": components, "formula": formula}
        groups = [{"prompt": "", "completions": [completion_with(row) for row in rows]} for rows in case["groups"]]
        response = client.score(scorer, groups, advantage={"type": "gdpo", "weights": weights})
        assert sum(values_of(response, "advantage"), []) == pytest.approx(case["advantages"]["gdpo"], abs=5e-6)


def completion_with(rewards: list[float | None]) -> Any:
    metadata = {f"r{index}": reward for index, reward in enumerate(rewards)}
    return {"text": "", "metadata": {**metadata, "is_scored": 0 if set(rewards) != {None} else None}}


@pytest.mark.parametrize(
    "fields",
    [
        {"formula": "metadata.r0"},
        {"channels": {"a": "metadata.r0", "b": {"formula": "metadata.r1", "mask": "metadata.r0 > 1", "weight": 3}}},
    ],
)
def test_gdpo_over_parts_equals_one_request(client: Rewardline, monkeypatch: pytest.MonkeyPatch, fields: Any) -> None:
    rng = random.Random(0)
    rows = [[[rng.choice([None, 0, 1, 2, 3.5]), rng.random()] for _ in range(5)] for _ in range(8)]
    groups = [{"prompt": "", "completions": [completion_with(row) for row in group]} for group in rows]

    def advantages() -> list[float]:
        response = client.score({"type": "recipe", **fields}, groups, advantage={"type": "gdpo", "epsilon": 0.1})
        return sum(values_of(response, "advantage"), [])

    whole = advantages()
    monkeypatch.setattr(parts, "PARTS_PER_LIMIT", 10**9)
    assert any(whole)
    assert advantages() == pytest.approx(whole, abs=1e-12)


@pytest.mark.parametrize("fault", ["platform", "endpoint"])
def test_a_transient_null_is_resent_under_a_new_key(call: Call, proxy: Proxy, fault: str) -> None:
    proxy.faults = [lose_a_score(fault)]
    assert values_of(call("score", "text", [GROUP, {**GROUP, "id": "unlucky"}])) == [[1, 0], [1, 0]]
    first, second = proxy.seen
    assert second.body["groups"] == [{**GROUP, "id": "unlucky", "completions": ["Paris"]}]
    assert first.key != second.key


@pytest.mark.parametrize(("fault", "requests"), [("platform", 2), ("completion", 1), ("reference", 1)])
def test_a_lasting_null_is_returned(call: Call, proxy: Proxy, fault: str, requests: int) -> None:
    proxy.faults = [lose_a_score(fault)] * 3
    assert values_of(call("score", "text", [GROUP])) == [[None, 0]]
    assert len(proxy.seen) == requests


def test_retries_keep_their_key_and_a_full_queue_uses_none(call: Call, proxy: Proxy) -> None:
    proxy.faults = [HANG_UP, *[refusal(503, "overloaded")] * 4, Reply(502, "Bad gateway")]
    assert values_of(call("score", "text", [GROUP])) == [[1, 0]]
    assert proxy.seen[0].key
    assert proxy.seen == [proxy.seen[0]] * 7


@pytest.mark.parametrize(
    ("reply", "code", "requests"),
    [
        (HANG_UP, "unreachable", 3),
        (refusal(500, "internal"), "internal", 3),
        (refusal(502, "download_failed"), "download_failed", 1),
        (Reply(200, "A web page"), "unexpected_answer", 1),
        (lambda answer: answer["groups"][0]["results"].pop(), "unexpected_answer", 1),
    ],
)
def test_giving_up(call: Call, proxy: Proxy, reply: Any, code: str, requests: int) -> None:
    proxy.faults = [reply] * 5
    with pytest.raises(RewardlineError) as caught:
        call("score", "text", [GROUP])
    assert (caught.value.code, len(proxy.seen)) == (code, requests)


def test_saved_scorers(call: Call, request: pytest.FixtureRequest) -> None:
    name = f"saved-{request.node.callspec.id}"
    assert call("save_scorer", name, "text")["version"] == 1
    assert call("save_scorer", name, {"type": "text", "match": "f1"})["version"] == 2
    assert call("get_scorer", f"{name}@1")["scorer"] == {"type": "text"}
    assert [saved["version"] for saved in call("list_scorers") if saved["name"] == name] == [2]


def test_what_is_sent_about_endpoints(call: Call, proxy: Proxy) -> None:
    proxy.faults = [Reply(200, {"name": "judge"}), Reply(200, {"endpoints": [{"name": "judge"}]}), Reply(204)]
    assert call("register_endpoint", "judge", "https://judge.invalid", secret="s", retries=0) == {"name": "judge"}
    assert call("list_endpoints") == [{"name": "judge"}]
    assert call("delete_endpoint", "a/b?c") is None
    with pytest.raises(RewardlineError, match="cannot be a name"):
        call("delete_endpoint", "..")
    body = {"name": "judge", "url": "https://judge.invalid", "secret": "s", "retries": 0}
    assert proxy.seen == [
        Seen("POST", "/v1/endpoints", proxy.seen[0].key, body),
        Seen("GET", "/v1/endpoints", None, 0),
        Seen("DELETE", "/v1/endpoints/a%2Fb%3Fc", None, 0),
    ]


def test_the_values_of_a_dataset(client: Rewardline) -> None:
    pairs = [
        ("7", np.int64(7)),
        ("0.1", np.float32(0.1)),
        ("b", np.array(["a", "b"], dtype=object)),
        ("12345678901234567890123", 12345678901234567890123),
        ("1.50", Decimal("1.50")),
        ("a\ud800\x00b", "a\ufffd\x00b"),
        ("nan", np.nan),
    ]
    groups = [
        {"prompt": "", "completions": np.array([text]), "reference": reference, "metadata": {"x": np.float32("nan")}}
        for text, reference in pairs
    ]
    assert values_of(client.score("text", groups)) == [[1]] * 6 + [[None]]


def test_the_key_is_never_shown() -> None:
    assert KEY not in repr(Rewardline()) + repr(vars(Rewardline()))
    for options in ({"key": "sec\nret"}, {"url": "http://a:secret@127.0.0.1"}, {"url": "127.0.0.1/?key=secret"}):
        with pytest.raises(ValueError, match="^(?!.*sec)"):
            Rewardline(**options)
    with pytest.raises(RewardlineError, match="^(?!.*secret)") as caught:
        Rewardline(key="secret").list_scorers()
    assert caught.value.code == "unauthorized"


def test_loopback_is_not_sent_through_a_proxy(url: str, proxy: Proxy, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    proxy.faults = [refusal(403, "forbidden")]
    assert values_of(Rewardline(url).score("text", [GROUP])) == [[1, 0]]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_used_client_survives_fork_and_pickling(client: Rewardline) -> None:
    def score_own_number(number: int) -> None:
        for _ in range(20):
            assert values_of(client.score({"type": "recipe", "formula": str(number)}, [GROUP])) == [[number] * 2]

    score_own_number(0)
    children = [multiprocessing.get_context("fork").Process(target=score_own_number, args=(n,)) for n in (1, 2, 3)]
    for child in children:
        child.start()
    score_own_number(4)
    for child in children:
        child.join(120)
    assert [child.exitcode for child in children] == [0, 0, 0]
    assert values_of(pickle.loads(pickle.dumps(client)).score("text", [GROUP])) == [[1, 0]]


def test_an_async_client_outlives_its_event_loop() -> None:
    client = AsyncRewardline()
    for _ in range(2):
        assert values_of(asyncio.run(client.score("text", [GROUP]))) == [[1, 0]]
    assert values_of(asyncio.run(pickle.loads(pickle.dumps(client)).score("text", [GROUP]))) == [[1, 0]]
