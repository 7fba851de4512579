"""The API's JSON, as types. A platform's /docs describes every field."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, Union

Message = Mapping[str, Any]
Scorer = Union[str, Mapping[str, Any]]
Advantage = Union[Literal["grpo", "dr_grpo", "rloo", "gdpo"], Mapping[str, Any]]
CountCached = Literal["actual", "within_group"]


class CompletionObject(TypedDict, total=False):
    """Has exactly one of `text`, `messages` and `steps`."""

    text: str
    messages: Sequence[Message]
    steps: Sequence[str]
    token_count: int | None
    finish_reason: str | None
    metadata: Mapping[str, Any] | None


Completion = Union[str, Sequence[Message], CompletionObject]


class _Group(TypedDict):
    prompt: str | Sequence[Message]
    completions: Sequence[Completion]


class Group(_Group, total=False):
    id: str | float | None
    reference: Any
    tools: Sequence[Mapping[str, Any]] | None
    metadata: Mapping[str, Any] | None


class ResultError(TypedDict):
    code: str
    message: str
    fault: Literal["completion", "reference", "endpoint", "platform"]


class _Channel(TypedDict):
    score: float | None
    weight: float


class Channel(_Channel, total=False):
    advantage: float


class _Result(TypedDict):
    score: float | None
    error: ResultError | None


class Result(_Result, total=False):
    passed: bool
    steps: list[float]
    components: dict[str, float | None]
    channels: dict[str, Channel]
    advantage: float
    truncated: bool
    details: dict[str, Any]


class _GroupResults(TypedDict):
    id: str | float | None
    results: list[Result]


class GroupResults(_GroupResults, total=False):
    all_equal: bool
    details: dict[str, Any]


class Counts(TypedDict):
    """Everything that has a price. `cached_tokens` is part of `input_tokens`."""

    input_tokens: int
    cached_tokens: int
    checks: int
    sandbox_ms: int
    endpoint_calls: int


class Usage(Counts):
    cost_micros: int


class ScoreResponse(TypedDict):
    id: str
    scorer: dict[str, Any]
    groups: list[GroupResults]
    usage: Usage


class PartialScores(TypedDict):
    """What a call had been answered, and charged for, when credit ran out. A group that was not scored is None."""

    groups: list[GroupResults | None]
    usage: Usage


class Estimate(TypedDict):
    cost_micros: int
    max_cost_micros: int
    usage: Counts


class Balance(TypedDict):
    balance_micros: int
    held_micros: int


class _Offer(TypedDict):
    name: str
    input_tokens: int
    cached_tokens: int


class Offer(_Offer, total=False):
    model: str


class PriceList(TypedDict):
    """In micro-units for a million."""

    prices: Counts
    models: list[Offer]


class UsageTotals(Usage):
    requests: int
    completions: int


class UsageRow(UsageTotals, total=False):
    day: str
    key_id: str
    key_name: str
    scorer: str


UsageReport = TypedDict("UsageReport", {"from": str, "to": str, "rows": list[UsageRow], "total": UsageTotals})


class ScorerVersion(TypedDict):
    name: str
    version: int
    created_at: str


class SavedScorer(ScorerVersion):
    scorer: dict[str, Any]
