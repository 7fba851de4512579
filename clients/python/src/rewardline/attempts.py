"""Decides whether a request is sent again, and when."""

from __future__ import annotations

import email.utils
import random
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any

import httpx

from rewardline.calls import Chunks, Request
from rewardline.errors import RewardlineError
from rewardline.settings import Settings

FIRST_DELAY_S = 0.25
MAX_DELAY_S = 8.0
# The platform's own errors that pass by themselves. It has already retried a failed download.
PASSING_CODES = {"unreachable", "worker_unavailable", "bucket_unavailable", "internal"}
# A full queue, or an account at its limit, is a platform at work. So these use up time and not retries.
BUSY_CODES = {"overloaded", "rate_limited"}
PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
# Trainers seed the global generator: drawing from it would change their runs, and give every process the same delay.
_JITTER = random.SystemRandom()


class Attempts:
    """One request, through all of its attempts."""

    def __init__(self, request: Request, settings: Settings) -> None:
        self._headers = _post_headers(request) if request.method == "POST" else None
        self.answer: Any = None
        self._request = request
        self._url = settings.url
        self._retries_left = settings.retries
        self._overload_ends_at = time.monotonic() + settings.overload_wait_s
        self._outage_ends_at = time.monotonic() + (settings.outage_wait_s if request.is_patient else 0)
        self._max_retry_after_s = max(settings.overload_wait_s, MAX_DELAY_S)
        self._backoff_s = FIRST_DELAY_S

    def arguments(self, adapted: Callable[[Iterator[bytes]], object]) -> dict[str, Any]:
        """For one attempt. `adapted` gives chunks the form that the HTTP client takes."""
        body = self._request.body
        content = adapted(body.read()) if isinstance(body, Chunks) else body
        return {"method": self._request.method, "url": self._request.path, "content": content, "headers": self._headers}

    def is_streamed(self, response: httpx.Response) -> bool:
        return self._request.is_stream and response.status_code == 200

    def delay_after(self, outcome: httpx.Response | httpx.RequestError) -> float | None:
        """The seconds until the next attempt, or None once there is an `answer`. Raises when it is time to give up."""
        if isinstance(outcome, httpx.RequestError):
            message = f"No answer from {self._url} ({type(outcome).__name__}: {outcome}). Check that it is running."
            return self._delay_or_raise(RewardlineError("unreachable", message), 0)
        if self.is_streamed(outcome):
            self.answer = outcome
            return None
        body = _json_of(outcome)
        is_answer = outcome.is_success and (isinstance(body, dict) or outcome.status_code == 204)
        if is_answer and not self._request.is_stream:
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
            is_early = self._retries_left > 0 or time.monotonic() < self._outage_ends_at
            goes_on = (from_gateway or error.code in PASSING_CODES) and is_early
            self._retries_left -= 1
        if not goes_on:
            raise error
        backoff_s = self._backoff_s * _JITTER.uniform(0.5, 1)
        self._backoff_s = min(2 * self._backoff_s, MAX_DELAY_S)
        return max(backoff_s, min(retry_after_s, self._max_retry_after_s))


def delay_after_break(error: RewardlineError, breaks: int, settings: Settings) -> float:
    """The seconds until a stream is opened again. Raises when it has broken too often with nothing gained."""
    if breaks > settings.retries:
        raise error
    return min(FIRST_DELAY_S * 2.0 ** min(breaks - 1, 32), MAX_DELAY_S) * _JITTER.uniform(0.5, 1)


def _post_headers(request: Request) -> dict[str, str]:
    key = str(uuid.uuid4()) if request.idempotency_key is None else request.idempotency_key
    if not (isinstance(key, str) and key and key.isascii() and key.isprintable() and key == key.strip()):
        message = "idempotency_key: It travels in a header, so it must be plain ASCII with no space at its ends."
        raise RewardlineError("invalid_request", message, "idempotency_key")
    headers = {"content-type": "application/json", "idempotency-key": key}
    if isinstance(request.body, Chunks):
        headers.update({"content-type": request.body.content_type, "content-length": str(request.body.size)})
    return headers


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
