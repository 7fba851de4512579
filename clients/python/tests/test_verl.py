from __future__ import annotations

import asyncio
import importlib.util
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest

import rewardline
from proxy import Proxy
from rewardline import Rewardline, UnscoredError, async_compute_score, compute_score
from rewardline.held_scorer import hold
from samples import ABOVE_MEAN, CHECKPOINT, GATED, GROUP, values_of

QUESTION, ANSWER = {"role": "user", "content": "Where?"}, {"role": "assistant", "content": "Paris"}
TOOL = {"role": "tool", "content": "Lyon"}


def test_success_and_failure_have_the_same_keys() -> None:
    options = {"scorer": GATED, "metadata": ["bonus"], "on_error": -1, "reward_router_address": object()}
    extra_info = {"bonus": np.float32(0.5), "unread": object()}
    right, wrong, failed = (
        compute_score("quiz", "Paris", truth, extra_info, **options) for truth in ("Paris", "Lyon", None)
    )
    assert right == {
        "score": 1.5,
        "substituted": 0,
        "truncated": 0,
        "components/bonus": 0.5,
        "components/bonus/scored": 1,
        "components/right": 1,
        "components/right/scored": 1,
    }
    assert list(right) == list(wrong) == list(failed)
    assert (wrong["score"], wrong["substituted"], wrong["components/bonus/scored"]) == (0, 0, 0)
    assert (failed["score"], failed["substituted"]) == (-1, 1)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, ValueError, "Name a scorer"),
        ({"scorer": "text"}, UnscoredError, "invalid_reference"),
        ({"scorer": "text", "on_error": "skip"}, ValueError, "on_error must be"),
        ({"scorer": "text", "metadata": "level"}, ValueError, "'level'"),
        ({"scorer": ABOVE_MEAN, "on_error": 0}, ValueError, "one at a time"),
        ({"scorer": {"type": "text", "vote": True}, "on_error": 0}, ValueError, "one at a time"),
    ],
)
def test_refusals(options: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        compute_score("quiz", "Paris", None, **options)


def test_a_model_needs_a_prompt_wherever_it_is(client: Rewardline) -> None:
    client.save_scorer("quality", CHECKPOINT)
    recipe = {"type": "recipe", "components": {"quality": "quality"}}
    switch = {"type": "switch", "on": "metadata.data_source", "cases": {"chat": recipe, "quiz": "text"}}
    [[expected, _]] = values_of(client.score(CHECKPOINT, [GROUP]))
    for scorer in (CHECKPOINT, "quality", recipe, switch):
        with pytest.raises(ValueError, match="model reads the prompt.*'question'"):
            compute_score("chat", "Paris", None, {"question": "?", "prompt": np.nan}, scorer=scorer, on_error=0)
        scored = compute_score(
            "chat", "Paris", None, {"question": GROUP["prompt"]}, scorer=scorer, prompt_key="question"
        )
        assert scored["score"] == pytest.approx(expected, abs=1e-5)
    assert compute_score("quiz", "Paris", "Paris", scorer=switch)["score"] == 1


@pytest.mark.parametrize("kind", ["judge", "rubric"])
def test_a_judge_in_a_recipe_needs_a_prompt(kind: str) -> None:
    call = hold({"type": "recipe", "components": {"style": {"type": kind, "endpoint": "mine"}}})
    settings = {"name": "recipe", "fingerprint": "f", "parts": {"style": {"name": "mine", "fingerprint": "g"}}}
    usage = {"input_tokens": 0, "cached_tokens": 0, "cost_micros": 0}
    next(call)
    with pytest.raises(StopIteration) as end:
        call.send([{"scorer": settings, "groups": [], "usage": usage}])
        while True:
            call.send([])
    assert end.value.value.outline.reader_of_prompt(GROUP) == kind


@pytest.mark.parametrize(
    ("extra_info", "prompt", "completion"),
    [
        ({"prompt": np.array([QUESTION])}, [QUESTION], "all of it"),
        ({"messages": [QUESTION]}, [QUESTION], "all of it"),
        ({"prompt": "Where?", "messages": [ANSWER, TOOL]}, "Where?", [ANSWER, TOOL]),
        ({"messages": np.array([QUESTION, ANSWER, TOOL])}, [QUESTION], [ANSWER, TOOL]),
        (
            {"prompt": [QUESTION, ANSWER, QUESTION], "messages": [QUESTION, ANSWER] * 2},
            [QUESTION, ANSWER, QUESTION],
            [ANSWER],
        ),
    ],
)
def test_the_conversation_comes_from_extra_info(proxy: Proxy, extra_info: Any, prompt: Any, completion: Any) -> None:
    scored = compute_score("quiz", "all of it", "Paris", extra_info, scorer="text")
    (group,) = proxy.seen[-1].body["groups"]
    (sent,) = group["completions"]
    assert (group["prompt"], sent.get("text") or sent["messages"]) == (prompt, completion)
    assert group["metadata"] == {"data_source": "quiz"}
    assert scored["score"] == (completion != "all of it")


def test_many_samples_at_once() -> None:
    async def score_all() -> list[Any]:
        return await asyncio.gather(*(async_compute_score("quiz", str(n % 3), 0, scorer="text") for n in range(300)))

    assert [scored["score"] for scored in asyncio.run(score_all())] == [1, 0, 0] * 100


@pytest.mark.parametrize("path", [rewardline.__file__, rewardline.verl.__file__])
def test_it_loads_by_path_outside_sys_modules(path: str) -> None:
    spec = importlib.util.spec_from_file_location("custom_module", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    assert module.compute_score("quiz", "Paris", "Paris", scorer="text")["score"] == 1


@pytest.mark.skipif(not importlib.util.find_spec("verl"), reason="needs verl")
@pytest.mark.parametrize("name", ["compute_score", "async_compute_score"])
@pytest.mark.parametrize("path", ["pkg://rewardline", rewardline.verl.__file__])
def test_through_verls_loader_and_reward_manager(path: str, name: str) -> None:
    import torch
    from omegaconf import OmegaConf
    from verl import DataProto
    from verl.trainer.ppo.reward import load_reward_manager

    options = {"scorer": GATED, "metadata": ["bonus"], "on_error": -1}
    function = {"path": path, "name": name, "reward_kwargs": options}
    manager = {"source": "register", "name": "naive"}
    config = OmegaConf.create({"reward": {"custom_reward_function": function, "reward_manager": manager}})
    columns = {
        "data_source": ["quiz"] * 2,
        "reward_model": [{"ground_truth": "Paris"}, {"ground_truth": None}],
        "extra_info": [{"bonus": np.int64(2)}] * 2,
    }
    ones = torch.ones(2, 1, dtype=torch.long)
    data = DataProto.from_dict({"responses": ones, "attention_mask": ones}, columns)

    async def run() -> list[Any]:
        manager = load_reward_manager(config, SimpleNamespace(decode=lambda *_, **__: "Paris"))
        return [await manager.run_single(data[row : row + 1]) for row in range(2)]

    right, failed = asyncio.run(run())
    assert (right["reward_score"], failed["reward_score"]) == (3, -1)
    assert list(right["reward_extra_info"]) == list(failed["reward_extra_info"])


def test_reasoning_that_the_template_opened_and_never_closes_has_no_answer() -> None:
    solutions = "Perhaps \\boxed{4}, but", "Add them.</think>\\boxed{4}"
    assert [compute_score("sums", text, 4, scorer="math", prefill="<think>")["score"] for text in solutions] == [0, 1]
