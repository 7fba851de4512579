"""The calls about batches. They do no I/O."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rewardline import calls
from rewardline.calls import Call
from rewardline.job_wire import Batch, BatchEstimate, BatchList, ResultLine
from rewardline.jobs import Jobs
from rewardline.streams import Stream
from rewardline.wire import Advantage, Scorer

jobs: Jobs[Batch, BatchList] = Jobs("/v1/batches")


def create(
    dataset: str,
    scorer: Scorer,
    *,
    group_by: str | None = None,
    advantage: Advantage | None = None,
    params: Mapping[str, Any] | None = None,
    expect_fingerprint: str | None = None,
    max_cost_micros: int | None = None,
    output: str | None = None,
    webhook: str | None = None,
    idempotency_key: str | None = None,
) -> Call[Batch]:
    """Starts a batch, which goes on whatever becomes of this process.

    Args:
        group_by: A column, or a path into one. By default adjacent rows with the same prompt are a group.
        max_cost_micros: The batch pauses before it would cost more.
        output: An `s3://` object that the results are written to.
        webhook: An endpoint with a secret, to tell when the batch ends or pauses.
        idempotency_key: With one that you keep, a call made again after a crash returns the same batch.
    """
    scoring = {"scorer": scorer, "advantage": advantage, "params": params, "expect_fingerprint": expect_fingerprint}
    running = {"group_by": group_by, "max_cost_micros": max_cost_micros, "output": output, "webhook": webhook}
    return calls.post("/v1/batches", idempotency_key, dataset=dataset, **scoring, **running)


def estimate(
    dataset: str,
    scorer: Scorer,
    *,
    group_by: str | None = None,
    advantage: Advantage | None = None,
    params: Mapping[str, Any] | None = None,
) -> Call[BatchEstimate]:
    """Quotes what `create` would cost, and groups the rows as it would. It is free."""
    fields = {"dataset": dataset, "scorer": scorer, "group_by": group_by, "advantage": advantage, "params": params}
    return calls.post("/v1/batches/estimate", **fields)


def results(id: str, *, start: int = 0, limit: int | None = None, follow: bool = True) -> Stream[ResultLine]:
    """A line for each row, in order, as they are finished. It raises sooner than end short.

    Should the batch pause, the error `batch_paused` follows the rows that it finished. With `follow=False`, a batch
    that has not ended gives only the rows that are finished so far.
    """
    return jobs.results(id, start, limit, follow)
