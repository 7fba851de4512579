"""The calls about evaluations. They do no I/O."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from rewardline import calls
from rewardline.calls import Call
from rewardline.evaluation_wire import Evaluation, EvaluationList, EvaluationRow, Task
from rewardline.job_wire import BatchEstimate, ResultLine
from rewardline.jobs import Jobs
from rewardline.streams import Stream, check_range, stream_pages
from rewardline.wire import SavedScorer, Scorer

PAGE = 100

jobs: Jobs[Evaluation, EvaluationList] = Jobs("/v1/evaluations")


def create(
    dataset: str,
    scorer: Scorer,
    task: Task,
    *,
    compare: Sequence[Scorer] | None = None,
    completion_metadata: Mapping[str, str] | None = None,
    group_by: str | None = None,
    params: Mapping[str, Any] | None = None,
    expect_fingerprint: str | None = None,
    max_cost_micros: int | None = None,
    output: str | None = None,
    webhook: str | None = None,
    idempotency_key: str | None = None,
) -> Call[Evaluation]:
    """Starts an evaluation, which goes on whatever becomes of this process. The later arguments are a batch's.

    Args:
        task: A task's name, or a dict with it as "type" and its options.
        compare: Other scorers, measured on the same rows.
        completion_metadata: Columns with a value for each completion, by the name to give them there.
    """
    measuring = {"task": task, "compare": compare, "completion_metadata": completion_metadata}
    scoring = {"scorer": scorer, "params": params, "expect_fingerprint": expect_fingerprint}
    running = {"group_by": group_by, "max_cost_micros": max_cost_micros, "output": output, "webhook": webhook}
    return calls.post("/v1/evaluations", idempotency_key, dataset=dataset, **measuring, **scoring, **running)


def estimate(
    dataset: str,
    scorer: Scorer,
    task: Task,
    *,
    compare: Sequence[Scorer] | None = None,
    completion_metadata: Mapping[str, str] | None = None,
    group_by: str | None = None,
    params: Mapping[str, Any] | None = None,
) -> Call[BatchEstimate]:
    """Quotes what `create` would cost, for all of its scorers. It is free."""
    measuring = {"task": task, "compare": compare, "completion_metadata": completion_metadata}
    scoring = {"scorer": scorer, "params": params, "group_by": group_by}
    return calls.post("/v1/evaluations/estimate", dataset=dataset, **measuring, **scoring)


def results(
    id: str, *, scorer: int = 0, start: int = 0, limit: int | None = None, follow: bool = True
) -> Stream[ResultLine]:
    """As a batch's. `scorer` is 0 for the first, and from 1 one of `compare`."""
    return jobs.results(id, start, limit, follow, scorer=scorer)


def rows(
    id: str,
    *,
    scorer: int = 0,
    subset: str | None = None,
    outcome: str | None = None,
    bin: int | None = None,
    probe: str | None = None,
    step: float | None = None,
    start: int = 0,
    limit: int | None = None,
) -> Stream[EvaluationRow]:
    """The rows behind a figure, in order, with their texts and every scorer's results."""
    check_range(start, limit)
    filters = {"scorer": scorer, "subset": subset, "outcome": outcome, "bin": bin, "probe": probe, "step": step}
    return stream_pages(jobs.path(id, "/rows"), "rows", filters, PAGE, start, limit)


def save_calibration(id: str, name: str, *, scorer: int = 0) -> Call[SavedScorer]:
    """Saves the fit of a `labels` evaluation as a scorer, whose score is the chance that a completion is right."""
    return calls.post(jobs.path(id, "/calibration"), name=name, scorer=scorer)
