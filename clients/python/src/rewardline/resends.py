"""Chooses what is sent once more after a passing fault, so that a score is not paid for twice."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from rewardline.wire import Group, GroupResults, Result


def rows_to_resend(group: GroupResults, scorer: Mapping[str, Any]) -> list[int]:
    """A completion that has a score goes too only if the group counts as a whole."""
    errors = [result["error"] for result in group["results"]]
    unlucky = [row for row, error in enumerate(errors) if error and error["fault"] in ("platform", "endpoint")]
    # A switch's case is the same for any part of a group.
    is_whole = scorer.get("needs_whole_groups") or set(group.get("details") or {}) - {"case"}
    return list(range(len(errors))) if unlucky and is_whole else unlucky


def narrowed(group: Group, rows: Sequence[int]) -> Group:
    # A pandas column is indexed by its labels, and a list by position.
    completions = list(group["completions"])
    return {**group, "completions": [completions[row] for row in rows]}


def merged(first: GroupResults, again: GroupResults, rows: Sequence[int]) -> GroupResults:
    """Puts the results of the resent `rows` in their places. Its advantages are then out of date."""
    resent = dict(zip(rows, again["results"]))
    results = [resent.get(row, result) for row, result in enumerate(first["results"])]
    # A whole group's second try can go worse, and its first is paid for.
    return first if _count_nulls(results) > _count_nulls(first["results"]) else {**again, "results": results}


def _count_nulls(results: Sequence[Result]) -> int:
    return sum(result["score"] is None for result in results)
