"""GDPO standardises over the whole call, so it is taken again here when a call was several requests."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from rewardline.wire import Advantage, GroupResults, Result

TRL_EPSILON = 1e-4


def retake_gdpo(groups: Sequence[GroupResults], advantage: Advantage | None) -> None:
    """Sets each result's advantage. The other kinds stay within a group, so the platform's figures stand."""
    options: Mapping[str, Any] = advantage if isinstance(advantage, Mapping) else {"type": advantage}
    if options.get("type") != "gdpo":
        return
    epsilon = TRL_EPSILON if options.get("epsilon") is None else options["epsilon"]
    totals: list[float | None] = []
    for group in groups:
        rewards = _rewards_of(group["results"], options.get("weights") or {})
        terms = [[weight * value for value in _standardised(scores, epsilon)] for weight, scores in rewards]
        totals += [None if result["score"] is None else sum(row) for result, row in zip(group["results"], zip(*terms))]
    results = [result for group in groups for result in group["results"]]
    for result, value in zip(results, _standardised(totals, epsilon)):
        result["advantage"] = value


def _rewards_of(results: Sequence[Result], weights: Mapping[str, float]) -> list[tuple[float, list[float | None]]]:
    """The rewards of a group that are compared apart, with their weights: channels, components, or else the score."""

    def named(result: Result) -> Mapping[str, float | None]:
        if result["score"] is None:
            return {}
        channels = {name: channel["score"] for name, channel in result.get("channels", {}).items()}
        return channels or result.get("components", {})

    rows = [named(result) for result in results]
    first = next((result for result, row in zip(results, rows) if row), None)
    if first is None:
        return [(1, [result["score"] for result in results])]
    own_weights = {name: channel["weight"] for name, channel in first.get("channels", {}).items()}
    return [
        (float(weights.get(name, own_weights.get(name, 1))), [row.get(name) for row in rows]) for name in named(first)
    ]


def _standardised(scores: Sequence[float | None], epsilon: float) -> list[float]:
    scored = [score for score in scores if score is not None]
    if len(set(scored)) < 2:
        return [0.0] * len(scores)
    mean = math.fsum(scored) / len(scored)
    scale = math.hypot(*(score - mean for score in scored)) / math.sqrt(len(scored) - 1) + float(epsilon)
    return [0.0 if score is None else (score - mean) / scale for score in scores]
