"""Reward functions for verl, which can load this file by its path: hence the absolute imports."""

from __future__ import annotations

import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any, cast

from rewardline.calls import Call
from rewardline.client import AsyncRewardline, Rewardline
from rewardline.encoding import encode
from rewardline.held_scorer import HeldScorer, hold
from rewardline.rewards import OnError, check_on_error, figures_of, rewards_of
from rewardline.settings import checked_key, checked_url
from rewardline.trainer_rows import Row, column_names, group_of, with_prefill
from rewardline.wire import Scorer

_held: dict[tuple[str, str, bytes], HeldScorer] = {}
_client = functools.cache(Rewardline)
_async_client = functools.cache(AsyncRewardline)


def compute_score(
    data_source: Any,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    *,
    url: str | None = None,
    **reward_kwargs: Any,
) -> dict[str, float]:
    """Scores one sample. The dict has `score`, and the same other keys whatever happened.

    verl's `reward_kwargs` give the options, and unknown ones are ignored:
        scorer: Any scorer that does not need whole groups.
        on_error: For a sample with no score: "fail" (default) raises, and a number is its reward.
        prompt_key: Where `extra_info` has the prompt. Default "prompt".
        messages_key: Where it has a multi-turn rollout's messages. Default "messages"; None always scores the string.
        prefill: What the policy's chat template writes at the start of an answer, such as "<think>".
        metadata: Its keys that a switch, a `field` scorer or a formula reads. `data_source` is always sent.
        params: Values for formulas.
        url: By default REWARDLINE_URL. The key is REWARDLINE_API_KEY only, since verl prints its configuration.
    """
    account = checked_url(url), checked_key(None)
    sample = data_source, solution_str, ground_truth, extra_info or {}
    return _client(*account).run(_score(account, sample, **reward_kwargs))


async def async_compute_score(
    data_source: Any,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    *,
    url: str | None = None,
    **reward_kwargs: Any,
) -> dict[str, float]:
    """`compute_score` on verl's event loop, where it is not limited by the number of threads."""
    account = checked_url(url), checked_key(None)
    sample = data_source, solution_str, ground_truth, extra_info or {}
    return await _async_client(*account).run(_score(account, sample, **reward_kwargs))


def _score(
    account: tuple[str, str],
    sample: tuple[Any, str, Any, Mapping[str, Any]],
    /,
    scorer: Scorer | None = None,
    on_error: OnError = "fail",
    prompt_key: str = "prompt",
    messages_key: str | None = "messages",
    prefill: str = "",
    metadata: str | Sequence[str] | None = None,
    params: Mapping[str, Any] | None = None,
    **_: Any,
) -> Call[dict[str, float]]:
    data_source, solution, reference, extra_info = sample
    if scorer is None:
        raise ValueError("Name a scorer, as in +reward.custom_reward_function.reward_kwargs.scorer=math.")
    check_on_error(on_error, ("fail",))
    names = column_names(metadata)
    if missing := [name for name in names if name not in extra_info]:
        raise ValueError(f"metadata names {missing[0]!r}, but extra_info has only {list(extra_info)}.")

    messages = _plain(extra_info, messages_key) if messages_key else None
    prompt, completion = _conversation(_plain(extra_info, prompt_key), messages, solution)
    completion = with_prefill(completion, prefill)
    fields = {**{name: extra_info[name] for name in names}, "data_source": data_source}
    group = group_of([Row(prompt or "", completion, extra_info.get("token_count"), reference, None, fields)])

    cache_key = (*account, encode(scorer, "scorer"))
    held = _held.get(cache_key) or _held.setdefault(cache_key, (yield from hold(scorer)))
    if held.needs_whole_groups:
        raise ValueError(
            "This scorer compares a completion with its group, and verl scores one at a time. "
            "Choose another, or call Rewardline.score from a reward manager that has whole groups."
        )
    if prompt is None and (reader := held.outline.reader_of_prompt(group)):
        raise ValueError(
            f"The scorer's {reader} reads the prompt, which verl does not pass. Put it in the dataset's "
            f"extra_info[{prompt_key!r}], or set prompt_key to one of {list(extra_info)}."
        )
    (result,) = yield from held.score([group], params)
    (reward,) = rewards_of([result], on_error)
    return {"score": cast(float, reward), **figures_of(result, held.outline.components())}


def _plain(extra_info: Mapping[str, Any], key: str) -> Any:
    """Parquet gives an array for a list, and None or NaN for a value that a row lacks."""
    return json.loads(encode(extra_info.get(key), f"extra_info.{key}"), parse_constant=lambda _: None) or None


def _conversation(prompt: Any, messages: Any, solution: str) -> tuple[Any, Any]:
    """The prompt, or None if it is not known, and the completion."""
    if messages is None:
        return prompt, solution
    if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
        raise ValueError("extra_info's messages must be a list of dicts. Set messages_key to None to ignore them.")
    roles = [message.get("role") for message in messages]
    if "assistant" not in roles or messages == prompt:
        return prompt or messages, solution
    if roles[0] == "assistant":
        return prompt, messages
    # The rollout has its prompt at its start, which may include examples of the assistant's.
    is_continued = isinstance(prompt, list) and messages[: len(prompt)] == prompt
    start = len(prompt) if is_continued else roles.index("assistant")
    return messages[:start], messages[start:]
