"""Runs calls over HTTP. Connections are made on first use, and belong to one process and one event loop."""

from __future__ import annotations

import asyncio
import os
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, cast

import httpx

from rewardline.attempts import Attempts
from rewardline.calls import Call, Request, T
from rewardline.settings import MAX_CONNECTIONS, Settings, checked_key, checked_url

# While one part is scored, the next is read and tokenized.
PARTS_IN_FLIGHT = 2


class Transport:
    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retries: int = 6,
        overload_wait_s: float = 3600,
        timeout_s: float | None = None,
    ) -> None:
        """
        Args:
            url: By default REWARDLINE_URL, or else http://127.0.0.1:8787.
            key: By default REWARDLINE_API_KEY.
            retries: How often a request is sent again after a lost connection or a fault of the platform.
            overload_wait_s: How long a request waits for room in a full queue, or within the account's limits.
            timeout_s: How long one attempt waits for its answer. There is no limit by default, as scoring can be slow.
        """
        self._settings = Settings(checked_url(url), checked_key(key), retries, overload_wait_s, timeout_s)
        # A forked child keeps its parent's entries, but never uses or closes those sockets.
        self._pools: dict[Any, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_pools": {}}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._settings.url!r})"


class SyncTransport(Transport):
    _pools: dict[int, httpx.Client]

    def close(self) -> None:
        """Closes this process's connections. A later call opens new ones."""
        if http := self._pools.pop(os.getpid(), None):
            http.close()

    def run(self, call: Call[T]) -> T:
        try:
            requests = next(call)
            while True:
                requests = call.send(self._send_all(requests))
        except StopIteration as end:
            return cast(T, end.value)

    def _send_all(self, requests: list[Request]) -> list[Any]:
        stopped = threading.Event()
        if len(requests) < 2:
            return [self._send(request, stopped) for request in requests]
        threads = ThreadPoolExecutor(PARTS_IN_FLIGHT)
        try:
            futures = [threads.submit(self._send, request, stopped) for request in requests]
            for future in as_completed(futures):
                future.result()
            return [future.result() for future in futures]
        finally:
            stopped.set()
            threads.shutdown(wait=False, cancel_futures=True)

    def _send(self, request: Request, stopped: threading.Event) -> Any:
        pid = os.getpid()
        http = self._pools.get(pid) or self._pools.setdefault(pid, httpx.Client(**self._settings.http_options()))
        attempts = Attempts(request, self._settings)
        while True:
            outcome: httpx.Response | httpx.RequestError
            try:
                outcome = http.request(**attempts.arguments)
            except httpx.RequestError as error:
                outcome = error
            delay_s = attempts.delay_after(outcome)
            if delay_s is None or stopped.wait(delay_s):
                return attempts.answer


class AsyncTransport(Transport):
    _pools: dict[tuple[int, asyncio.AbstractEventLoop], tuple[httpx.AsyncClient, asyncio.Semaphore]]

    async def close(self) -> None:
        """Closes this event loop's connections. A later call opens new ones."""
        if pool := self._pools.pop((os.getpid(), asyncio.get_running_loop()), None):
            await pool[0].aclose()

    async def run(self, call: Call[T]) -> T:
        try:
            requests = next(call)
            while True:
                requests = call.send(await self._send_all(requests))
        except StopIteration as end:
            return cast(T, end.value)

    async def _send_all(self, requests: list[Request]) -> list[Any]:
        turns = asyncio.Semaphore(PARTS_IN_FLIGHT)

        async def send(request: Request) -> Any:
            async with turns:
                return await self._send(request)

        tasks = [asyncio.ensure_future(send(request)) for request in requests]
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def _send(self, request: Request) -> Any:
        http, turns = self._pool()
        attempts = Attempts(request, self._settings)
        while True:
            outcome: httpx.Response | httpx.RequestError
            try:
                async with turns:
                    outcome = await http.request(**attempts.arguments)
            except httpx.RequestError as error:
                outcome = error
            delay_s = attempts.delay_after(outcome)
            if delay_s is None:
                return attempts.answer
            await asyncio.sleep(delay_s)

    def _pool(self) -> tuple[httpx.AsyncClient, asyncio.Semaphore]:
        owner = (os.getpid(), asyncio.get_running_loop())
        if owner not in self._pools:
            # A caller that uses asyncio.run for each step would otherwise keep the sockets of every step.
            for pid, loop in list(self._pools):
                if loop.is_closed():
                    self._pools.pop((pid, loop), None)
            self._pools[owner] = httpx.AsyncClient(**self._settings.http_options()), asyncio.Semaphore(MAX_CONNECTIONS)
        return self._pools[owner]
