"""The platform's advantages, for a call or a group whose results came from several requests."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from rewardline.wire import Advantage, GroupResults

TRL_EPSILON = 1e-4


def retake_within_group(group: GroupResults, advantage: Advantage | None) -> None:
    """GDPO's last step, which covers the whole call, must follow."""
    if advantage is None:
        return
    options = _options_of(advantage)
    rewards = _rewards_of(group, options)
    advantages = {name: _advantages(scores, options) for name, (_, scores) in rewards.items()}
    for row, result in enumerate(group["results"]):
        result["advantage"] = sum(weight * advantages[name][row] for name, (weight, _) in rewards.items())
        for name, channel in result.get("channels", {}).items():
            channel["advantage"] = advantages[name][row] if name in advantages else 0.0
    group["all_equal"] = all(len(set(scores) - {None}) < 2 for _, scores in rewards.values())


def retake_gdpo(groups: Sequence[GroupResults], advantage: Advantage | None) -> None:
    """GDPO standardises over the whole call. The other kinds stay within a group, so the platform's figures stand."""
    options = _options_of(advantage)
    if options.get("type") != "gdpo":
        return
    for group in groups:
        retake_within_group(group, advantage)
    results = [result for group in groups for result in group["results"]]
    totals = [None if result["score"] is None else result["advantage"] for result in results]
    for result, value in zip(results, _advantages(totals, options)):
        result["advantage"] = value


def _options_of(advantage: Advantage | None) -> Mapping[str, Any]:
    return advantage if isinstance(advantage, Mapping) else {"type": advantage}


def _rewards_of(group: GroupResults, options: Mapping[str, Any]) -> dict[str, tuple[float, list[float | None]]]:
    """The weight and scores of each reward that is compared apart: channels, GDPO's components, or else the score."""
    rows: list[Mapping[str, float | None]] = []
    weights: dict[str, float] = {}
    for result in group["results"]:
        if result["score"] is None:
            rows.append({})
            continue
        channels = result.get("channels", {})
        components = result.get("components", {}) if options["type"] == "gdpo" else {}
        rows.append({name: channel["score"] for name, channel in channels.items()} or components)
        weights = weights or {name: channels[name]["weight"] if channels else 1 for name in rows[-1]}
    if not weights:
        return {"": (1, [result["score"] for result in group["results"]])}
    given = options.get("weights") or {}
    return {name: (float(given.get(name, weight)), [row.get(name) for row in rows]) for name, weight in weights.items()}


def _advantages(scores: Sequence[float | None], options: Mapping[str, Any]) -> list[float]:
    scored = [score for score in scores if score is not None]
    if len(set(scored)) < 2:
        return [0.0] * len(scores)
    mean = math.fsum(scored) / len(scored)
    std = math.hypot(*(score - mean for score in scored)) / math.sqrt(len(scored) - 1)
    epsilon = TRL_EPSILON if options.get("epsilon") is None else float(options["epsilon"])
    scale = {"dr_grpo": 1, "rloo": (len(scored) - 1) / len(scored)}.get(options["type"], std + epsilon)
    return [0.0 if score is None else (score - mean) / scale for score in scores]
