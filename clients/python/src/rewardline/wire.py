"""The API's JSON, as types. A platform's /docs describes every field."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, Union

Message = Mapping[str, Any]
Scorer = Union[str, Mapping[str, Any]]
Advantage = Union[Literal["grpo", "dr_grpo", "rloo", "gdpo"], Mapping[str, Any]]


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


class Usage(TypedDict):
    input_tokens: int
    cached_tokens: int
    cost_micros: int


class ScoreResponse(TypedDict):
    id: str
    scorer: dict[str, Any]
    groups: list[GroupResults]
    usage: Usage


class ScorerVersion(TypedDict):
    name: str
    version: int
    created_at: str


class SavedScorer(ScorerVersion):
    scorer: dict[str, Any]
