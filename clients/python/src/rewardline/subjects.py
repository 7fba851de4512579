"""A client's `datasets`, `batches` and so on. A method takes its signature from its call or its stream."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from functools import wraps
from typing import TYPE_CHECKING, Any

from rewardline import appends, batches, buckets, datasets, evaluations, searches, uploads
from rewardline.search_runners import AsyncRunner, Runner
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
        self.get = _blocking(client, batches.jobs.get)
        self.list = _blocking(client, batches.jobs.page)
        self.wait = _blocking(client, batches.jobs.wait)
        self.results = _iterated(client, batches.results)
        self.pause = _blocking(client, batches.jobs.pause)
        self.resume = _blocking(client, batches.jobs.resume)
        self.cancel = _blocking(client, batches.jobs.cancel)
        self.retry = _blocking(client, batches.jobs.retry)
        self.export = _blocking(client, batches.jobs.export)
        self.delete = _blocking(client, batches.jobs.delete)


class AsyncBatches:
    def __init__(self, client: AsyncTransport) -> None:
        self.create = _awaited(client, batches.create)
        self.estimate = _awaited(client, batches.estimate)
        self.get = _awaited(client, batches.jobs.get)
        self.list = _awaited(client, batches.jobs.page)
        self.wait = _awaited(client, batches.jobs.wait)
        self.results = _async_iterated(client, batches.results)
        self.pause = _awaited(client, batches.jobs.pause)
        self.resume = _awaited(client, batches.jobs.resume)
        self.cancel = _awaited(client, batches.jobs.cancel)
        self.retry = _awaited(client, batches.jobs.retry)
        self.export = _awaited(client, batches.jobs.export)
        self.delete = _awaited(client, batches.jobs.delete)


class Evaluations:
    """Measures and audits scorers. An evaluation is a batch with `metrics`, which it has once it has completed."""

    def __init__(self, client: SyncTransport) -> None:
        self.create = _blocking(client, evaluations.create)
        self.estimate = _blocking(client, evaluations.estimate)
        self.get = _blocking(client, evaluations.jobs.get)
        self.list = _blocking(client, evaluations.jobs.page)
        self.wait = _blocking(client, evaluations.jobs.wait)
        self.results = _iterated(client, evaluations.results)
        self.rows = _iterated(client, evaluations.rows)
        self.save_calibration = _blocking(client, evaluations.save_calibration)
        self.pause = _blocking(client, evaluations.jobs.pause)
        self.resume = _blocking(client, evaluations.jobs.resume)
        self.cancel = _blocking(client, evaluations.jobs.cancel)
        self.retry = _blocking(client, evaluations.jobs.retry)
        self.export = _blocking(client, evaluations.jobs.export)
        self.delete = _blocking(client, evaluations.jobs.delete)


class AsyncEvaluations:
    def __init__(self, client: AsyncTransport) -> None:
        self.create = _awaited(client, evaluations.create)
        self.estimate = _awaited(client, evaluations.estimate)
        self.get = _awaited(client, evaluations.jobs.get)
        self.list = _awaited(client, evaluations.jobs.page)
        self.wait = _awaited(client, evaluations.jobs.wait)
        self.results = _async_iterated(client, evaluations.results)
        self.rows = _async_iterated(client, evaluations.rows)
        self.save_calibration = _awaited(client, evaluations.save_calibration)
        self.pause = _awaited(client, evaluations.jobs.pause)
        self.resume = _awaited(client, evaluations.jobs.resume)
        self.cancel = _awaited(client, evaluations.jobs.cancel)
        self.retry = _awaited(client, evaluations.jobs.retry)
        self.export = _awaited(client, evaluations.jobs.export)
        self.delete = _awaited(client, evaluations.jobs.delete)


class Searches:
    """Finds a verified answer for the least cost. An interrupt stops a search only within `run`."""

    def __init__(self, client: SyncTransport) -> None:
        self.run = Runner(client).run
        self.create = _blocking(client, searches.create)
        self.get = _blocking(client, searches.get)
        self.list = _blocking(client, searches.page)
        self.wait = _blocking(client, searches.wait)
        self.trace = _iterated(client, searches.trace)
        self.results = _iterated(client, searches.results)
        self.add_candidates = _blocking(client, searches.add_candidates)
        self.add_verdicts = _blocking(client, searches.add_verdicts)
        self.cancel = _blocking(client, searches.cancel)
        self.delete = _blocking(client, searches.delete)


class AsyncSearches:
    def __init__(self, client: AsyncTransport) -> None:
        self.run = AsyncRunner(client).run
        self.create = _awaited(client, searches.create)
        self.get = _awaited(client, searches.get)
        self.list = _awaited(client, searches.page)
        self.wait = _awaited(client, searches.wait)
        self.trace = _async_iterated(client, searches.trace)
        self.results = _async_iterated(client, searches.results)
        self.add_candidates = _awaited(client, searches.add_candidates)
        self.add_verdicts = _awaited(client, searches.add_verdicts)
        self.cancel = _awaited(client, searches.cancel)
        self.delete = _awaited(client, searches.delete)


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
