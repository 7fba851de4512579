from __future__ import annotations

from typing import Any

from rewardline.search_wire import Search
from rewardline.wire import PartialScores


class RewardlineError(Exception):
    """A call that failed as a whole. A completion that fails alone is a result with no score instead.

    `code` is one of the API's, or `unreachable`, `unexpected_answer`, `file_changed`, `batch_paused` or
    `generate_failed`.
    `status` is None when there was no answer.
    `partial` is set when `score` ran out of credit after some of its parts were answered.
    `appended_rows` is set by `datasets.append`, and counts the rows that are known to be stored.
    `search` is set by `searches.run`: the search as it was last seen, which is cancelled if it could be reached.
    """

    partial: PartialScores | None = None
    appended_rows: int | None = None
    search: Search | None = None

    def __init__(
        self,
        code: str,
        message: str,
        param: str | None = None,
        status: int | None = None,
        request_id: str | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.param = param
        self.status = status
        self.request_id = request_id

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.code, self.message, self.param, self.status, self.request_id), self.__dict__


class UnscoredError(RewardlineError):
    """A trainer's completion has no score, and `on_error` is "fail". `code` is that of the result's error."""


class OverLimitError(RewardlineError):
    """A group or a row that no request can hold. It is raised before that is sent."""
