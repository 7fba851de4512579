"""A client's `datasets`, `batches` and `buckets`. A method takes its signature from its call or its stream."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from functools import wraps
from typing import TYPE_CHECKING, Any

from rewardline import appends, batches, buckets, datasets, uploads
from rewardline.transport import AsyncTransport, SyncTransport

if TYPE_CHECKING:
    # Python 3.9 has no ParamSpec, and only a type checker reads it.
    from typing_extensions import ParamSpec

    from rewardline.calls import Call, T
    from rewardline.streams import Stream

    P = ParamSpec("P")


def _blocking(client: SyncTransport, call: Callable[P, Call[T]]) -> Callable[P, T]:
    return wraps(call)(lambda *given, **named: client.run(call(*given, **named)))


def _awaited(client: AsyncTransport, call: Callable[P, Call[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    @wraps(call)
    async def method(*given: P.args, **named: P.kwargs) -> T:
        return await client.run(call(*given, **named))

    return method


def _iterated(client: SyncTransport, stream: Callable[P, Stream[T]]) -> Callable[P, Generator[T, None, None]]:
    return wraps(stream)(lambda *given, **named: client.iterate(stream(*given, **named)))


def _async_iterated(client: AsyncTransport, stream: Callable[P, Stream[T]]) -> Callable[P, AsyncGenerator[T, None]]:
    return wraps(stream)(lambda *given, **named: client.iterate(stream(*given, **named)))


class Datasets:
    """Stored rows, for batches to score."""

    def __init__(self, client: SyncTransport) -> None:
        self.upload = _blocking(client, uploads.upload)
        self.import_s3 = _blocking(client, datasets.import_s3)
        self.create = _blocking(client, datasets.create)
        self.append = _blocking(client, appends.append)
        self.remap = _blocking(client, datasets.remap)
        self.get = _blocking(client, datasets.get)
        self.list = _blocking(client, datasets.page)
        self.wait = _blocking(client, datasets.wait)
        self.rows = _iterated(client, datasets.rows)
        self.download = _iterated(client, datasets.download)
        self.delete = _blocking(client, datasets.delete)


class AsyncDatasets:
    def __init__(self, client: AsyncTransport) -> None:
        self.upload = _awaited(client, uploads.upload)
        self.import_s3 = _awaited(client, datasets.import_s3)
        self.create = _awaited(client, datasets.create)
        self.append = _awaited(client, appends.append)
        self.remap = _awaited(client, datasets.remap)
        self.get = _awaited(client, datasets.get)
        self.list = _awaited(client, datasets.page)
        self.wait = _awaited(client, datasets.wait)
        self.rows = _async_iterated(client, datasets.rows)
        self.download = _async_iterated(client, datasets.download)
        self.delete = _awaited(client, datasets.delete)


class Batches:
    """Scores datasets in the background. Only `pause` and `cancel` stop a batch, and no interrupt does."""

    def __init__(self, client: SyncTransport) -> None:
        self.create = _blocking(client, batches.create)
        self.estimate = _blocking(client, batches.estimate)
        self.get = _blocking(client, batches.get)
        self.list = _blocking(client, batches.page)
        self.wait = _blocking(client, batches.wait)
        self.results = _iterated(client, batches.results)
        self.pause = _blocking(client, batches.pause)
        self.resume = _blocking(client, batches.resume)
        self.cancel = _blocking(client, batches.cancel)
        self.retry = _blocking(client, batches.retry)
        self.export = _blocking(client, batches.export)
        self.delete = _blocking(client, batches.delete)


class AsyncBatches:
    def __init__(self, client: AsyncTransport) -> None:
        self.create = _awaited(client, batches.create)
        self.estimate = _awaited(client, batches.estimate)
        self.get = _awaited(client, batches.get)
        self.list = _awaited(client, batches.page)
        self.wait = _awaited(client, batches.wait)
        self.results = _async_iterated(client, batches.results)
        self.pause = _awaited(client, batches.pause)
        self.resume = _awaited(client, batches.resume)
        self.cancel = _awaited(client, batches.cancel)
        self.retry = _awaited(client, batches.retry)
        self.export = _awaited(client, batches.export)
        self.delete = _awaited(client, batches.delete)


class Buckets:
    """The credentials with which the platform reads and writes `s3://`."""

    def __init__(self, client: SyncTransport) -> None:
        self.add = _blocking(client, buckets.add)
        self.list = _blocking(client, buckets.every)
        self.remove = _blocking(client, buckets.remove)


class AsyncBuckets:
    def __init__(self, client: AsyncTransport) -> None:
        self.add = _awaited(client, buckets.add)
        self.list = _awaited(client, buckets.every)
        self.remove = _awaited(client, buckets.remove)
