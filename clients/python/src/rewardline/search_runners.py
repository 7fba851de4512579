"""Takes a search to its end, calling the user's own functions when it asks."""

from __future__ import annotations

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Union

from rewardline.search_loop import Loop, Watchers, with_roles
from rewardline.search_wire import Candidate, Prompt, Search, SearchEvent, SearchFields
from rewardline.transport import AsyncTransport, SyncTransport
from rewardline.wire import Completion

if TYPE_CHECKING:
    from typing_extensions import Unpack

# How long the cancelling of a search may hold up the error that caused it.
GRACE_S = 10

Generated = Iterable[Completion]
Verified = Union[bool, float, Mapping[str, Any]]


class Runner:
    def __init__(self, client: SyncTransport) -> None:
        self._client = client

    def run(
        self,
        prompt: Prompt | None = None,
        *,
        generate: Callable[[int], Generated] | None = None,
        verify: Callable[[Any], Verified] | None = None,
        on_event: Callable[[SearchEvent], object] | None = None,
        on_progress: Callable[[Search], object] | None = None,
        idempotency_key: str | None = None,
        **fields: Unpack[SearchFields],
    ) -> Search:
        """Takes a search to its end. On an error or an interrupt it is cancelled, and is the exception's `search`.

        Args:
            generate: Gives about so many new candidates. Any over are kept, and none means that there are no more.
            verify: Gives a completion's verdict or score. What it raises is a verifier's error, and not a failed
                candidate. Where `parallel` has several run at once, each has a thread.
            on_event: Called with each draw and verdict, in order.
            on_progress: Called with each answer, the last included.
        """
        fields = with_roles(fields, generate is not None, verify is not None)
        loop = Loop(prompt, fields, idempotency_key, Watchers(on_event, on_progress))
        try:
            self._client.run(loop.start())
            while not loop.has_ended:
                if generate is not None and (count := loop.to_generate):
                    with loop.generating():
                        loop.keep_candidates(generate(count), count)
                if verify is not None and loop.to_verify:
                    _verify_all(loop, verify)
                self._client.run(loop.advance())
            return loop.search
        except BaseException as error:
            stopping = threading.Thread(target=self._client.run, args=(loop.stop(),), daemon=True)
            stopping.start()
            stopping.join(GRACE_S)
            loop.explain(error)
            raise


def _verify_all(loop: Loop, verify: Callable[[Any], Verified]) -> None:
    def verify_one(candidate: Candidate) -> None:
        with loop.verifying(candidate) as keep:
            keep(verify(candidate["completion"]))

    # A lone call stays in the caller's thread, where a time limit by signal works.
    if len(loop.to_verify) == 1:
        return verify_one(loop.to_verify[0])
    threads = ThreadPoolExecutor(len(loop.to_verify))
    try:
        list(threads.map(verify_one, loop.to_verify))
    finally:
        threads.shutdown(wait=False)


class AsyncRunner:
    def __init__(self, client: AsyncTransport) -> None:
        self._client = client

    async def run(
        self,
        prompt: Prompt | None = None,
        *,
        generate: Callable[[int], Generated | Awaitable[Generated]] | None = None,
        verify: Callable[[Any], Verified | Awaitable[Verified]] | None = None,
        on_event: Callable[[SearchEvent], object] | None = None,
        on_progress: Callable[[Search], object] | None = None,
        idempotency_key: str | None = None,
        **fields: Unpack[SearchFields],
    ) -> Search:
        """As the blocking client's. A `generate` or a `verify` that is not async is called in a thread."""
        fields = with_roles(fields, generate is not None, verify is not None)
        loop = Loop(prompt, fields, idempotency_key, Watchers(on_event, on_progress))
        try:
            await self._client.run(loop.start())
            while not loop.has_ended:
                if generate is not None and (count := loop.to_generate):
                    with loop.generating():
                        await asyncio.to_thread(loop.keep_candidates, await _called(generate, count), count)
                if verify is not None:
                    await asyncio.gather(*(_verify_one(loop, verify, candidate) for candidate in loop.to_verify))
                await self._client.run(loop.advance())
            return loop.search
        except BaseException as error:
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._client.run(loop.stop()), GRACE_S)
            loop.explain(error)
            raise


async def _verify_one(loop: Loop, verify: Callable[[Any], object], candidate: Candidate) -> None:
    with loop.verifying(candidate) as keep:
        keep(await _called(verify, candidate["completion"]))


async def _called(function: Callable[[Any], object], argument: object) -> Any:
    is_async = inspect.iscoroutinefunction(function)
    returned = function(argument) if is_async else await asyncio.to_thread(_in_thread, function, argument)
    return await returned if inspect.isawaitable(returned) else returned


def _in_thread(function: Callable[[Any], object], argument: object) -> object:
    try:
        return function(argument)
    except StopIteration as error:
        # Before Python 3.12 a future cannot hold this, and is never done.
        raise RuntimeError("It raised StopIteration.") from error
