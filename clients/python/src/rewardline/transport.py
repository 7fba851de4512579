"""Runs calls over HTTP. Connections are made on first use, and belong to one process and one event loop."""

from __future__ import annotations

import asyncio
import os
import threading
import time
from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AsyncExitStack, ExitStack, closing, suppress
from typing import Any, cast

import httpx

from rewardline.attempts import Attempts, delay_after_break
from rewardline.calls import Call, Request, T
from rewardline.errors import RewardlineError
from rewardline.settings import MAX_CONNECTIONS, OUTAGE_WAIT_S, Settings, checked_key, checked_url
from rewardline.streams import Break, Give, Open, Read, Stream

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
        outage_wait_s: float = OUTAGE_WAIT_S,
    ) -> None:
        """
        Args:
            url: By default REWARDLINE_URL, or else http://127.0.0.1:8787.
            key: By default REWARDLINE_API_KEY.
            retries: How often a request is sent again after a lost connection or a fault of the platform.
            overload_wait_s: How long a request waits for room in a full queue, or within the account's limits.
            timeout_s: How long one attempt waits for its answer. There is no limit by default, as scoring can be slow.
            outage_wait_s: How long a wait for work in the background, or a stream of its rows, outlasts an outage.
        """
        self._settings = Settings(
            checked_url(url), checked_key(key), retries, overload_wait_s, timeout_s, outage_wait_s
        )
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
                try:
                    answers = self._send_all(requests)
                except RewardlineError as error:
                    requests = call.throw(error)
                else:
                    requests = call.send(answers)
        except StopIteration as end:
            return cast(T, end.value)

    def iterate(self, stream: Stream[T]) -> Generator[T, None, None]:
        reply: Any = None
        with ExitStack() as opened, suppress(StopIteration):
            while True:
                step, reply = stream.send(reply), None
                if isinstance(step, Give):
                    yield from step.items
                elif isinstance(step, Open):
                    opened.close()
                    (response,) = self._send_all([step.request()])
                    opened.callback(response.close)
                    chunks, reply = response.iter_bytes(), response.headers
                elif isinstance(step, Read):
                    try:
                        reply = next(chunks, None)
                    except httpx.RequestError as error:
                        reply = error
                elif isinstance(step, Break):
                    time.sleep(delay_after_break(step.error, step.breaks, self._settings))
                else:
                    reply = self._send_all(step)

    def _send_all(self, requests: list[Request]) -> list[Any]:
        stopped = threading.Event()
        if len(requests) == 1:
            answer = self._send(requests[0], stopped)
            requests[0].on_answer()
            return [answer]
        threads = ThreadPoolExecutor(PARTS_IN_FLIGHT)
        try:
            futures = {threads.submit(self._send, request, stopped): request for request in requests}
            for future in as_completed(futures):
                future.result()
                futures[future].on_answer()
            return [future.result() for future in futures]
        finally:
            stopped.set()
            threads.shutdown(wait=False, cancel_futures=True)

    def _send(self, request: Request, stopped: threading.Event) -> Any:
        pid = os.getpid()
        http = self._pools.get(pid) or self._pools.setdefault(pid, httpx.Client(**self._settings.http_options()))
        attempts = Attempts(request, self._settings)
        delay_s: float | None = request.delay_s
        while delay_s is not None and not stopped.wait(delay_s):
            outcome: httpx.Response | httpx.RequestError
            try:
                outcome = http.send(http.build_request(**attempts.arguments(iter)), stream=True)
                if not attempts.is_streamed(outcome):
                    with closing(outcome):
                        outcome.read()
            except httpx.RequestError as error:
                outcome = error
            delay_s = attempts.delay_after(outcome)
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
                try:
                    answers = await self._send_all(requests)
                except RewardlineError as error:
                    requests = call.throw(error)
                else:
                    requests = call.send(answers)
        except StopIteration as end:
            return cast(T, end.value)

    async def iterate(self, stream: Stream[T]) -> AsyncGenerator[T, None]:
        reply: Any = None
        async with AsyncExitStack() as opened:
            with suppress(StopIteration):
                while True:
                    step, reply = stream.send(reply), None
                    if isinstance(step, Give):
                        for item in step.items:
                            yield item
                    elif isinstance(step, Open):
                        await opened.aclose()
                        response = await self._send(step.request())
                        opened.push_async_callback(response.aclose)
                        chunks, reply = response.aiter_bytes(), response.headers
                    elif isinstance(step, Read):
                        try:
                            reply = await chunks.__anext__()
                        except StopAsyncIteration:
                            pass
                        except httpx.RequestError as error:
                            reply = error
                    elif isinstance(step, Break):
                        await asyncio.sleep(delay_after_break(step.error, step.breaks, self._settings))
                    else:
                        reply = await self._send_all(step)

    async def _send_all(self, requests: list[Request]) -> list[Any]:
        turns = asyncio.Semaphore(PARTS_IN_FLIGHT)

        async def send(request: Request) -> Any:
            async with turns:
                answer = await self._send(request)
                request.on_answer()
                return answer

        tasks = [asyncio.ensure_future(send(request)) for request in requests]
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def _send(self, request: Request) -> Any:
        http, turns = self._pool()
        attempts = Attempts(request, self._settings)
        delay_s: float | None = request.delay_s
        while delay_s is not None:
            await asyncio.sleep(delay_s)
            outcome: httpx.Response | httpx.RequestError
            try:
                async with turns, AsyncExitStack() as opened:
                    outcome = await http.send(http.build_request(**attempts.arguments(_off_loop)), stream=True)
                    if not attempts.is_streamed(outcome):
                        opened.push_async_callback(outcome.aclose)
                        await outcome.aread()
            except httpx.RequestError as error:
                outcome = error
            delay_s = attempts.delay_after(outcome)
        return attempts.answer

    def _pool(self) -> tuple[httpx.AsyncClient, asyncio.Semaphore]:
        owner = (os.getpid(), asyncio.get_running_loop())
        if owner not in self._pools:
            # A caller that uses asyncio.run for each step would otherwise keep the sockets of every step.
            for pid, loop in list(self._pools):
                if loop.is_closed():
                    self._pools.pop((pid, loop), None)
            self._pools[owner] = httpx.AsyncClient(**self._settings.http_options()), asyncio.Semaphore(MAX_CONNECTIONS)
        return self._pools[owner]


async def _off_loop(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    """A slow disk must not hold up the event loop."""
    while chunk := await asyncio.to_thread(next, chunks, b""):
        yield chunk
