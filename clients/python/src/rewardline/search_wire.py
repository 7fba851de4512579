"""The JSON of searches, as types. A platform's /docs describes every field."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, Union

from rewardline.job_wire import JobError
from rewardline.wire import Completion, Message, ResultError, Scorer

Prompt = Union[str, Sequence[Message]]


class Costs(TypedDict):
    draw: float
    verify: float


class PromptBudget(TypedDict, total=False):
    max_cost: float | None
    max_draws: int | None
    max_verifications: int | None


class Budget(PromptBudget, total=False):
    max_seconds: float | None
    max_cost_micros: int | None


class SearchFields(TypedDict, total=False):
    """A search's request, but for its `prompt`."""

    prompts: Sequence[Mapping[str, Any]] | None
    dataset: str | None
    group_by: str | None
    reference: Any
    ranker_reference: Any
    tools: Sequence[Mapping[str, Any]] | None
    metadata: Mapping[str, Any] | None
    candidates: Sequence[Completion] | None
    generator: str | Mapping[str, Any] | None
    ranker: Scorer | None
    verifier: Scorer | None
    pass_threshold: float | None
    params: Mapping[str, Any] | None
    policy: str | Mapping[str, Any] | None
    costs: Costs | None
    budget: Budget | None
    prompt_budget: PromptBudget | None
    parallel: int | None
    passes: int | None
    choose: Literal["reward", "surprisal", "surprisal_top3"] | None
    background: bool | None


class Candidate(TypedDict):
    index: int
    completion: Completion


class _Best(Candidate):
    score: float | None
    passed: bool | None


class Best(_Best, total=False):
    votes: int


class Needs(TypedDict, total=False):
    candidates: int
    verdicts: list[Candidate]


class _Verdict(TypedDict):
    index: int


class Verdict(_Verdict, total=False):
    passed: bool | None
    score: float | None
    error: str | None


class _Outcome(TypedDict):
    status: Literal[
        "running", "needs_candidates", "needs_verdicts", "found", "exhausted", "budget_reached", "cancelled", "failed"
    ]
    error: JobError | None
    drawn: int
    verified: int
    verifier_errors: int
    cost: float


class PromptCounts(TypedDict):
    count: int
    found: int
    failed: int


class ListedSearch(_Outcome):
    id: str
    title: str
    budget_reached: str | None
    prompts: PromptCounts | None
    dataset: str | None
    source: Literal["given", "generator", "caller"]
    policy: dict[str, Any]
    ranker: dict[str, Any] | None
    verifier: dict[str, Any] | None
    costs: Costs
    costs_estimated: bool
    budget: Budget
    cost_micros: int
    warnings: list[str]
    created_at: str
    ended_at: str | None


class Search(ListedSearch):
    best: Best | None
    needs: Needs | None


class SearchList(TypedDict):
    searches: list[ListedSearch]
    next: int | None


class PromptResult(_Outcome):
    index: int
    id: str | float | None
    prompt: Prompt
    best: Best | None


class _SearchEvent(TypedDict):
    type: Literal["draw", "verdict"]
    event: int
    prompt: int
    index: int
    cost: float
    seconds: float
    score: float | None
    error: ResultError | None


class SearchEvent(_SearchEvent, total=False):
    """A draw has `completion`, and a verdict has `passed`."""

    completion: Completion
    repeat_of: int
    answer: int | None
    logprob: float
    passed: bool | None
    reason: str
