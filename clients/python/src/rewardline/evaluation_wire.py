"""The JSON of evaluations, as types. A platform's /docs describes every field, and each task's metrics."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, TypedDict, Union

from rewardline.job_wire import Batch
from rewardline.wire import Message

Task = Union[Literal["preference", "best_of_n", "steps", "labels", "outputs", "audit", "rollouts"], Mapping[str, Any]]


class Figure(TypedDict):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


class Headline(Figure):
    name: str


class Scoring(TypedDict):
    cost_micros: int
    scored: int
    failed: int
    seconds: float
    completions_per_second: float | None


class Comparison(TypedDict):
    scorer: dict[str, Any]
    metrics: dict[str, Any] | None
    difference: dict[str, Figure] | None
    scoring: Scoring | None


class Checker(TypedDict):
    scorer: dict[str, Any]
    scoring: Scoring | None


class ListedEvaluation(Batch):
    task: dict[str, Any]
    headline: Headline | None


class Evaluation(ListedEvaluation):
    metrics: dict[str, Any] | None
    scoring: Scoring | None
    comparisons: list[Comparison]
    checker: Checker | None


class EvaluationList(TypedDict):
    evaluations: list[ListedEvaluation]
    next: int | None


class _EvaluationRow(TypedDict):
    row: int
    id: str | float | None
    subset: str | None
    prompt: str | list[Message] | None
    completions: list[dict[str, Any]]


class EvaluationRow(_EvaluationRow, total=False):
    step: float
    reference: Any
    problem: str
