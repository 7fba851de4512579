"""Decides whether a request is sent again, and when."""

from __future__ import annotations

import email.utils
import random
import time
import uuid
from typing import Any

import httpx

from rewardline.calls import Request
from rewardline.errors import RewardlineError
from rewardline.settings import Settings

FIRST_DELAY_S = 0.25
MAX_DELAY_S = 8.0
# The platform's own errors that pass by themselves. It has already retried a failed download.
PASSING_CODES = {"unreachable", "worker_unavailable", "internal"}
# A full queue, or an account at its limit, is a platform at work. So these use up time and not retries.
BUSY_CODES = {"overloaded", "rate_limited"}
PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
# Trainers seed the global generator: drawing from it would change their runs, and give every process the same delay.
_JITTER = random.SystemRandom()


class Attempts:
    """One request, through all of its attempts."""

    def __init__(self, request: Request, settings: Settings) -> None:
        headers = {"content-type": "application/json", "idempotency-key": str(uuid.uuid4())}
        self.arguments: dict[str, Any] = {
            "method": request.method,
            "url": request.path,
            "content": request.body,
            "headers": headers if request.method == "POST" else None,
        }
        self.answer: Any = None
        self._request = request
        self._url = settings.url
        self._retries_left = settings.retries
        self._overload_ends_at = time.monotonic() + settings.overload_wait_s
        self._max_retry_after_s = max(settings.overload_wait_s, MAX_DELAY_S)
        self._backoff_s = FIRST_DELAY_S

    def delay_after(self, outcome: httpx.Response | httpx.RequestError) -> float | None:
        """The seconds until the next attempt, or None once there is an `answer`. Raises when it is time to give up."""
        if isinstance(outcome, httpx.RequestError):
            message = f"No answer from {self._url} ({type(outcome).__name__}: {outcome}). Check that it is running."
            return self._delay_or_raise(RewardlineError("unreachable", message), 0)
        body = _json_of(outcome)
        if outcome.is_success and (isinstance(body, dict) or outcome.status_code == 204):
            self.answer = body
            return None
        error = self._error_of(body, outcome.status_code)
        if error.status == 402 and self._request.is_charged:
            self.answer = error
            return None
        return self._delay_or_raise(error, _retry_after_s(outcome))

    def _error_of(self, body: Any, status: int) -> RewardlineError:
        error = body.get("error") if isinstance(body, dict) else None
        if not isinstance(error, dict) or not all(
            isinstance(error.get(field), str) for field in ("code", "message", "request_id")
        ):
            message = f"{self._url} answered {status}, and not as Rewardline does. Check the URL."
            return RewardlineError("unexpected_answer", message, status=status)
        renumbered = self._request.renumbered
        param = error.get("param") and renumbered(error["param"])
        return RewardlineError(error["code"], renumbered(error["message"]), param, status, error["request_id"])

    def _delay_or_raise(self, error: RewardlineError, retry_after_s: float) -> float:
        if error.code in BUSY_CODES:
            goes_on = time.monotonic() < self._overload_ends_at
        else:
            from_gateway = error.code == "unexpected_answer" and error.status in PASSING_STATUSES
            goes_on = (from_gateway or error.code in PASSING_CODES) and self._retries_left > 0
            self._retries_left -= 1
        if not goes_on:
            raise error
        backoff_s = self._backoff_s * _JITTER.uniform(0.5, 1)
        self._backoff_s = min(2 * self._backoff_s, MAX_DELAY_S)
        return max(backoff_s, min(retry_after_s, self._max_retry_after_s))


def _json_of(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        return None


def _retry_after_s(response: httpx.Response) -> float:
    """The header is a number of seconds, or a date."""
    text = response.headers.get("retry-after", "")
    try:
        return float(text)
    except ValueError:
        date = email.utils.parsedate_tz(text)
        return email.utils.mktime_tz(date) - time.time() if date else 0
