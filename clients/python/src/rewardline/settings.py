from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import Any

import httpx

DEFAULT_URL = "http://127.0.0.1:8787"
CONNECT_TIMEOUT_S = 30
OUTAGE_WAIT_S = 600
# httpx's pool slows with the square of its size, so further requests wait their turn.
MAX_CONNECTIONS = 64


@dataclass(frozen=True)
class Settings:
    """All that a client is, apart from its connections."""

    url: str
    key: str = field(repr=False)
    retries: int
    overload_wait_s: float
    timeout_s: float | None
    outage_wait_s: float = OUTAGE_WAIT_S

    def http_options(self) -> dict[str, Any]:
        return {
            "base_url": self.url,
            "headers": {"authorization": f"Bearer {self.key}"} if self.key else {},
            "timeout": httpx.Timeout(self.timeout_s, connect=CONNECT_TIMEOUT_S, pool=None),
            "limits": httpx.Limits(max_connections=MAX_CONNECTIONS),
            # A cluster's HTTP_PROXY cannot reach this machine's loopback, and should not see the key.
            "trust_env": httpx.URL(self.url).host not in ("localhost", "127.0.0.1", "::1"),
        }


def checked_url(given: str | None) -> str:
    text = given or os.environ.get("REWARDLINE_URL") or DEFAULT_URL
    try:
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.host and not (url.userinfo or url.query or url.fragment):
            return text.rstrip("/")
    except httpx.InvalidURL:
        pass
    # It is not repeated, since it may hold a key.
    raise ValueError("The URL must start with http:// or https://, and have no password or query.")


def checked_key(given: str | None) -> str:
    key = (os.environ.get("REWARDLINE_API_KEY", "") if given is None else given).strip()
    if not (key.isascii() and key.isprintable()):
        raise ValueError("A key travels in a header, so it must be plain ASCII.")
    return key
