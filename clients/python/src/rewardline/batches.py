"""The calls about batches. They do no I/O."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from rewardline import calls
from rewardline.calls import Call, Request, segment
from rewardline.errors import RewardlineError
from rewardline.job_wire import Batch, BatchEstimate, BatchList, Exported, ResultLine
from rewardline.polling import poll_until, polls
from rewardline.streams import Stream, check_range, stream_rows
from rewardline.wire import Advantage, Scorer

ENDED = ("completed", "failed", "cancelled")


def _path(id: str, route: str = "") -> str:
    return f"/v1/batches/{segment(id, 'id')}{route}"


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


def get(id: str) -> Call[Batch]:
    return calls.get(_path(id))


def page(*, before: int | None = None, limit: int | None = None) -> Call[BatchList]:
    """One page, the newest first. `before` is the `next` of the page before."""
    return calls.get("/v1/batches", before=before, limit=limit)


def wait(id: str, *, on_progress: Callable[[Batch], object] | None = None) -> Call[Batch]:
    """Returns once it has ended or is paused, so look at its `status`."""
    return poll_until(_path(id), lambda batch: batch["status"] in (*ENDED, "paused"), on_progress)


def results(id: str, *, start: int = 0, limit: int | None = None, follow: bool = True) -> Stream[ResultLine]:
    """A line for each row, in order, as they are finished. It raises sooner than end short.

    Should the batch pause, the error `batch_paused` follows the rows that it finished. With `follow=False`, a batch
    that has not ended gives only the rows that are finished so far.
    """
    check_range(start, limit)
    row, read_at = start, 0
    for poll in polls(_path(id)):
        # The status is read first, so that a batch which ends meanwhile gets another round.
        batch: Batch = (yield [poll])[0]
        has_ended, rows = batch["status"] in ENDED, batch["progress"]["rows"]
        cause = f" {batch['error']['message']}" if batch["error"] else ""
        if has_ended and batch["groups"] is None:
            message = f"{id} ended before its rows were grouped, so it has no results.{cause}"
            raise RewardlineError("wrong_status", message)
        end = rows if limit is None else min(start + limit, rows)
        # With group_by each read goes through all that is finished, so it waits until that has doubled.
        done = batch["progress"]["rows_done"]
        if follow and batch["status"] == "running" and batch["group_by"] is not None and done < 2 * read_at:
            continue
        read_at = done
        row = yield from stream_rows(_path(id, "/results"), {}, row, end, is_whole=has_ended)
        # With the last row given it still waits for the end, so that the caller then finds the summary.
        if has_ended or not follow or (limit is not None and row == start + limit):
            return
        if batch["status"] == "paused":
            raise RewardlineError("batch_paused", f"{id} is paused at row {row:,}.{cause or ' Resume it to go on.'}")


def pause(id: str) -> Call[Batch]:
    return calls.answer_to(Request("POST", _path(id, "/pause")))


def resume(id: str, *, max_cost_micros: int | None = None) -> Call[Batch]:
    """Without `max_cost_micros` the cap stays as it is."""
    return calls.post(_path(id, "/resume"), max_cost_micros=max_cost_micros)


def cancel(id: str) -> Call[Batch]:
    """What has finished is kept, and paid for."""
    return calls.answer_to(Request("POST", _path(id, "/cancel")))


def retry(id: str) -> Call[Batch]:
    """Scores only what an ended batch has no score for."""
    return calls.answer_to(Request("POST", _path(id, "/retry")))


def export(id: str, output: str) -> Call[Exported]:
    """Writes an ended batch's results to an `s3://` object, as JSON Lines."""
    return calls.post(_path(id, "/export"), output=output)


def delete(id: str) -> Call[None]:
    """Deletes an ended batch and its results."""
    return calls.delete(_path(id))
