"""The reward function, called as TRL calls it. test_trl_trainers.py has TRL itself."""

from __future__ import annotations

import asyncio
import inspect
import pickle
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest

from proxy import Proxy, refusal
from rewardline import Rewardline, RewardlineError, UnscoredError, async_reward_func, reward_func
from samples import ABOVE_MEAN, CHECKPOINT, GATED

FAULTY = {"prompts": ["p", "p", "q"], "completions": ["a", "b", "c"], "answer": ["a", "a", np.nan]}


def test_what_is_sent_for_a_batch(proxy: Proxy) -> None:
    prompt, turn = [{"role": "user", "content": "p"}], [{"role": "assistant", "content": "a"}]
    scorer = {"type": "recipe", "formula": "params.scale * params.step + tokens"}
    rewards = reward_func(scorer, reference="answer", metadata="level", params={"scale": 10})(
        prompts=[prompt] * 3,
        completions=[turn] * 3,
        completion_ids=[[1], [1, 2], [1, 2, 3]],
        answer=[np.array(["a", "b"]), np.array(["a", "b"]), "c"],
        level=np.array([2, 2, 2]),
        image=[object()] * 3,
        trainer_state=SimpleNamespace(global_step=7),
    )
    assert rewards == [71, 72, 73]
    first, second = proxy.seen[-1].body["groups"]
    assert (first["prompt"], first["reference"], first["metadata"]) == (prompt, ["a", "b"], {"level": 2})
    assert first["completions"] == [{"messages": turn, "token_count": n, "metadata": {"level": 2}} for n in (1, 2)]
    assert second["reference"] == "c"


def test_metadata_reaches_a_switch_and_a_field() -> None:
    scorer = {
        "type": "switch",
        "on": "metadata.task",
        "cases": {"quiz": "text", "game": {"type": "field", "path": "x"}},
    }
    function = reward_func(scorer, reference="answer", metadata=["task", "x"])
    columns = {"answer": ["a"] * 3, "task": ["quiz", "game", "game"], "x": [np.nan, 0.25, 0.5]}
    assert function(prompts=["p"] * 3, completions=["a"] * 3, **columns) == [1, 0.25, 0.5]


def test_metadata_that_varies_does_not_part_a_whole_group() -> None:
    scorer = {"type": "recipe", "formula": "metadata.x - group_mean(metadata.x)"}
    function = reward_func(scorer, metadata="x")
    assert function(prompts=list("ppqq"), completions=list("abcd"), x=[1, 3, 10, 20]) == [-1, 1, -5, 5]


@pytest.mark.parametrize("options", [{"reference": "solution"}, {"metadata": ["answer", "solution"]}])
def test_a_missing_column_is_named(options: Any) -> None:
    with pytest.raises(ValueError, match="no column 'solution'.* answer"):
        reward_func("text", on_error=0, **options)(**FAULTY)


def test_on_error(caplog: pytest.LogCaptureFixture) -> None:
    with pytest.raises(UnscoredError, match="1 of 3 .*invalid_reference.*on_error"):
        reward_func("text", reference="answer")(**FAULTY)
    assert reward_func("text", reference="answer", on_error=-2)(**FAULTY) == [1, 0, -2]
    assert reward_func("text", reference="answer", on_error="skip")(**FAULTY) == [1, 0, None]
    assert "1 of 3 scores: {'invalid_reference': 1}" in caplog.text


@pytest.mark.parametrize("on_error", ["zero", None, True, float("nan")])
def test_a_mistaken_on_error_is_refused_at_once(on_error: Any) -> None:
    with pytest.raises(ValueError, match="on_error must be"):
        reward_func("text", on_error=on_error)


def test_on_error_does_not_hide_a_failed_request(proxy: Proxy) -> None:
    function = reward_func("text", reference="answer", on_error=0)
    function(**FAULTY)
    proxy.faults = [refusal(401, "unauthorized")]
    with pytest.raises(RewardlineError, match="unauthorized"):
        function(**FAULTY)


def test_a_long_trace_fails_alone_or_is_truncated() -> None:
    batch = {"prompts": ["p"] * 3, "completions": ["short", "long " * 200, "x" * 2**24]}
    scorer = {"type": "model", "model": CHECKPOINT, "max_tokens": 128}
    assert [reward is None for reward in reward_func(scorer, on_error="skip")(**batch)] == [False, True, True]
    logged: dict[str, float] = {}
    reward_func({**scorer, "truncate": True}, on_error="skip")(**batch, log_metric=logged.__setitem__)
    assert logged == {"rewards/llama/substituted": 1, "rewards/llama/truncated": 1}


def test_a_whole_group_past_the_limit_is_not_scored_in_pieces() -> None:
    batch = {"prompts": list("ppqq"), "completions": ["a", "x" * 2**24, "a", "a"], "completion_ids": [[], [1] * 2] * 2}
    assert reward_func(ABOVE_MEAN, on_error="skip")(**batch) == [None, None, -1, 1]


def test_logs_have_the_same_keys_whatever_happened(client: Rewardline) -> None:
    client.save_scorer("mixed", {"type": "switch", "on": "metadata.task", "cases": {"gated": GATED, "plain": "text"}})
    function = reward_func("mixed", reference="answer", metadata=["task", "bonus"], on_error=0, name="r")

    def logs_of(task: str) -> tuple[Any, Any]:
        metrics, extras = {}, {}
        columns = {"task": [task] * 2, "answer": ["a"] * 2, "bonus": [3, 3]}
        function(["p"] * 2, ["a", "b"], **columns, log_metric=metrics.__setitem__, log_extra=extras.__setitem__)
        return metrics, extras

    metrics, extras = logs_of("gated")
    assert metrics == {
        "rewards/r/substituted": 0,
        "rewards/r/truncated": 0,
        "rewards/r/components/bonus": 1.5,
        "rewards/r/components/bonus/scored": 0.5,
        "rewards/r/components/right": 0.5,
        "rewards/r/components/right/scored": 1,
    }
    assert extras == {"r/error": ["", ""], "r/components/bonus": [3, None], "r/components/right": [1, 0]}
    for task in ("plain", "unknown"):
        assert [list(logs) for logs in logs_of(task)] == [list(metrics), list(extras)]
    assert logs_of("unknown")[0]["rewards/r/substituted"] == 2


def test_a_run_keeps_the_version_that_it_began_with(client: Rewardline) -> None:
    client.save_scorer("kept", {"type": "recipe", "formula": "1"})
    by_name, nested = reward_func("kept"), reward_func({"type": "recipe", "components": {"part": "kept"}})
    assert by_name(["p"], ["a"]) == nested(["p"], ["a"]) == [1]
    client.save_scorer("kept", {"type": "recipe", "formula": "2"})
    assert by_name(["p"], ["a"]) == [1]
    with pytest.raises(RewardlineError) as caught:
        nested(["p"], ["a"])
    assert caught.value.code == "fingerprint_mismatch"


def test_names() -> None:
    scorers = ["math", "org/model", {"type": "recipe", "preset": "lead"}, {"type": "model", "model": "org/rm"}, GATED]
    assert [reward_func(scorer).__name__ for scorer in scorers] == ["math", "model", "lead", "rm", "recipe"]


def test_both_forms_can_be_pickled_after_use() -> None:
    options = {"reference": "answer", "on_error": -1}
    plain, awaited = reward_func("text", **options), async_reward_func("text", **options)
    for _ in range(2):
        assert inspect.iscoroutinefunction(awaited)
        assert plain.__name__ == awaited.__name__ == "text"
        assert plain(**FAULTY) == asyncio.run(awaited(**FAULTY)) == [1, 0, -1]
        plain, awaited = pickle.loads(pickle.dumps((plain, awaited)))


def test_reasoning_that_the_template_opened_and_never_closes_has_no_answer() -> None:
    turns = [
        {"content": "Perhaps \\boxed{4}, but"},
        {"content": "Add them.</think>\\boxed{4}"},
        {"content": "<think>Add them.</think>\\boxed{4}"},
        {"content": "\\boxed{4}", "reasoning_content": "Add them."},
    ]
    batch = {
        "prompts": [[{"role": "user", "content": "2 + 2?"}]] * 4,
        "completions": [[{"role": "assistant", **turn}] for turn in turns],
        "answer": [4] * 4,
    }
    assert reward_func("math", reference="answer", prefill="<think>\n")(**batch) == [0, 1, 1, 1]
    assert asyncio.run(async_reward_func("math", reference="answer", prefill="<think>\n")(**batch)) == [0, 1, 1, 1]
