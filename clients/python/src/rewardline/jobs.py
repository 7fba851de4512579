"""The calls that batches and evaluations share. They do no I/O."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from rewardline import calls
from rewardline.calls import Call, Request, segment
from rewardline.errors import RewardlineError
from rewardline.job_wire import Batch, Exported, ResultLine
from rewardline.polling import poll_until, polls
from rewardline.streams import Stream, check_range, stream_rows

ENDED = ("completed", "failed", "cancelled")

Job = TypeVar("Job", bound=Batch)
Page = TypeVar("Page")


class Jobs(Generic[Job, Page]):
    def __init__(self, root: str) -> None:
        self._root = root

    def path(self, id: str, route: str = "") -> str:
        return f"{self._root}/{segment(id, 'id')}{route}"

    def get(self, id: str) -> Call[Job]:
        return calls.get(self.path(id))

    def page(self, *, before: int | None = None, limit: int | None = None) -> Call[Page]:
        """One page, the newest first. `before` is the `next` of the page before."""
        return calls.get(self._root, before=before, limit=limit)

    def wait(self, id: str, *, on_progress: Callable[[Job], object] | None = None) -> Call[Job]:
        """Returns once it has ended or is paused, so look at its `status`."""
        return poll_until(self.path(id), lambda batch: batch["status"] in (*ENDED, "paused"), on_progress)

    def results(self, id: str, start: int, limit: int | None, follow: bool, **query: object) -> Stream[ResultLine]:
        check_range(start, limit)
        row, read_at = start, 0
        for poll in polls(self.path(id)):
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
            row = yield from stream_rows(self.path(id, "/results"), query, row, end, is_whole=has_ended)
            # With the last row given it still waits for the end, so that the caller then finds the summary.
            if has_ended or not follow or (limit is not None and row == start + limit):
                return
            if batch["status"] == "paused":
                raise RewardlineError(
                    "batch_paused", f"{id} is paused at row {row:,}.{cause or ' Resume it to go on.'}"
                )

    def pause(self, id: str) -> Call[Job]:
        return calls.answer_to(Request("POST", self.path(id, "/pause")))

    def resume(self, id: str, *, max_cost_micros: int | None = None) -> Call[Job]:
        """Without `max_cost_micros` the cap stays as it is."""
        return calls.post(self.path(id, "/resume"), max_cost_micros=max_cost_micros)

    def cancel(self, id: str) -> Call[Job]:
        """What has finished is kept, and paid for."""
        return calls.answer_to(Request("POST", self.path(id, "/cancel")))

    def retry(self, id: str) -> Call[Job]:
        """Scores only what it has no score for, once it has ended."""
        return calls.answer_to(Request("POST", self.path(id, "/retry")))

    def export(self, id: str, output: str) -> Call[Exported]:
        """Once it has ended, writes its results to an `s3://` object, as JSON Lines."""
        return calls.post(self.path(id, "/export"), output=output)

    def delete(self, id: str) -> Call[None]:
        """Once it has ended, deletes it and its results."""
        return calls.delete(self.path(id))
