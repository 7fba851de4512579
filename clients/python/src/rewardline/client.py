"""The two clients. They have the same methods, which raise RewardlineError."""

from __future__ import annotations

import datetime
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from rewardline import billing, calls, scoring
from rewardline.subjects import (
    AsyncBatches,
    AsyncBuckets,
    AsyncDatasets,
    AsyncEvaluations,
    AsyncSearches,
    Batches,
    Buckets,
    Datasets,
    Evaluations,
    Searches,
)
from rewardline.transport import AsyncTransport, SyncTransport
from rewardline.wire import (
    Advantage,
    Balance,
    CountCached,
    Estimate,
    Group,
    PriceList,
    SavedScorer,
    Scorer,
    ScoreResponse,
    ScorerVersion,
    UsageReport,
)


class Rewardline(SyncTransport):
    """It can be shared between threads, pickled, and used after a fork."""

    def __enter__(self) -> Rewardline:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def datasets(self) -> Datasets:
        return Datasets(self)

    @property
    def batches(self) -> Batches:
        return Batches(self)

    @property
    def evaluations(self) -> Evaluations:
        return Evaluations(self)

    @property
    def searches(self) -> Searches:
        return Searches(self)

    @property
    def buckets(self) -> Buckets:
        return Buckets(self)

    def score(
        self,
        scorer: Scorer,
        groups: Sequence[Group],
        *,
        advantage: Advantage | None = None,
        params: Mapping[str, Any] | None = None,
        expect_fingerprint: str | None = None,
        count_cached: CountCached | None = None,
    ) -> ScoreResponse:
        """Takes any number of groups. They are sent in parts that fit the limits, all held to one fingerprint."""
        return self.run(scoring.score(scorer, groups, advantage, params, expect_fingerprint, count_cached))

    def estimate(self, scorer: Scorer, groups: Sequence[Group], *, params: Mapping[str, Any] | None = None) -> Estimate:
        """Quotes what `score` would cost, for any number of groups. It is free."""
        return self.run(billing.estimate(scorer, groups, params))

    def balance(self) -> Balance:
        return self.run(billing.balance())

    def prices(self) -> PriceList:
        return self.run(billing.prices())

    def usage(
        self,
        *,
        first_day: datetime.date | str | None = None,
        last_day: datetime.date | str | None = None,
        by: Sequence[str] | None = None,
    ) -> UsageReport:
        """Days are in UTC, and by default the last 30. `by` has some of "day", "key" and "scorer"."""
        return self.run(billing.usage(first_day, last_day, by))

    def save_scorer(self, name: str, scorer: Scorer) -> SavedScorer:
        """Saves the next version of a name, unless the latest is the same."""
        return self.run(scoring.save_scorer(name, scorer))

    def get_scorer(self, name: str) -> SavedScorer:
        """`name` may end in `@version`."""
        return self.run(scoring.get_scorer(name))

    def list_scorers(self) -> list[ScorerVersion]:
        return self.run(calls.list_of("scorers"))

    def list_models(self) -> list[dict[str, Any]]:
        return self.run(calls.list_of("models"))

    def pull_model(self, model: str, description: Mapping[str, Any] | Literal[False] | None = None) -> dict[str, Any]:
        """Fetches a model, or moves it to its latest revision. It needs the operator's key."""
        return self.run(calls.post("/v1/models/pull", model=model, description=description))

    def register_endpoint(
        self,
        name: str,
        url: str,
        *,
        secret: str | None = None,
        model: str | None = None,
        max_concurrency: int | None = None,
        timeout_ms: int | None = None,
        retries: int | None = None,
    ) -> dict[str, Any]:
        """Registers a judge's or a remote verifier's address. The secret is never returned."""
        limits = {"max_concurrency": max_concurrency, "timeout_ms": timeout_ms, "retries": retries}
        return self.run(calls.post("/v1/endpoints", name=name, url=url, secret=secret, model=model, **limits))

    def list_endpoints(self) -> list[dict[str, Any]]:
        return self.run(calls.list_of("endpoints"))

    def delete_endpoint(self, name: str) -> None:
        self.run(calls.delete_endpoint(name))


class AsyncRewardline(AsyncTransport):
    """It can be pickled, and used after a fork or on several event loops. Cancelling a call stops its work."""

    async def __aenter__(self) -> AsyncRewardline:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def datasets(self) -> AsyncDatasets:
        return AsyncDatasets(self)

    @property
    def batches(self) -> AsyncBatches:
        return AsyncBatches(self)

    @property
    def evaluations(self) -> AsyncEvaluations:
        return AsyncEvaluations(self)

    @property
    def searches(self) -> AsyncSearches:
        return AsyncSearches(self)

    @property
    def buckets(self) -> AsyncBuckets:
        return AsyncBuckets(self)

    async def score(
        self,
        scorer: Scorer,
        groups: Sequence[Group],
        *,
        advantage: Advantage | None = None,
        params: Mapping[str, Any] | None = None,
        expect_fingerprint: str | None = None,
        count_cached: CountCached | None = None,
    ) -> ScoreResponse:
        """Takes any number of groups. They are sent in parts that fit the limits, all held to one fingerprint."""
        return await self.run(scoring.score(scorer, groups, advantage, params, expect_fingerprint, count_cached))

    async def estimate(
        self, scorer: Scorer, groups: Sequence[Group], *, params: Mapping[str, Any] | None = None
    ) -> Estimate:
        """Quotes what `score` would cost, for any number of groups. It is free."""
        return await self.run(billing.estimate(scorer, groups, params))

    async def balance(self) -> Balance:
        return await self.run(billing.balance())

    async def prices(self) -> PriceList:
        return await self.run(billing.prices())

    async def usage(
        self,
        *,
        first_day: datetime.date | str | None = None,
        last_day: datetime.date | str | None = None,
        by: Sequence[str] | None = None,
    ) -> UsageReport:
        """Days are in UTC, and by default the last 30. `by` has some of "day", "key" and "scorer"."""
        return await self.run(billing.usage(first_day, last_day, by))

    async def save_scorer(self, name: str, scorer: Scorer) -> SavedScorer:
        """Saves the next version of a name, unless the latest is the same."""
        return await self.run(scoring.save_scorer(name, scorer))

    async def get_scorer(self, name: str) -> SavedScorer:
        """`name` may end in `@version`."""
        return await self.run(scoring.get_scorer(name))

    async def list_scorers(self) -> list[ScorerVersion]:
        return await self.run(calls.list_of("scorers"))

    async def list_models(self) -> list[dict[str, Any]]:
        return await self.run(calls.list_of("models"))

    async def pull_model(
        self, model: str, description: Mapping[str, Any] | Literal[False] | None = None
    ) -> dict[str, Any]:
        """Fetches a model, or moves it to its latest revision. It needs the operator's key."""
        return await self.run(calls.post("/v1/models/pull", model=model, description=description))

    async def register_endpoint(
        self,
        name: str,
        url: str,
        *,
        secret: str | None = None,
        model: str | None = None,
        max_concurrency: int | None = None,
        timeout_ms: int | None = None,
        retries: int | None = None,
    ) -> dict[str, Any]:
        """Registers a judge's or a remote verifier's address. The secret is never returned."""
        limits = {"max_concurrency": max_concurrency, "timeout_ms": timeout_ms, "retries": retries}
        return await self.run(calls.post("/v1/endpoints", name=name, url=url, secret=secret, model=model, **limits))

    async def list_endpoints(self) -> list[dict[str, Any]]:
        return await self.run(calls.list_of("endpoints"))

    async def delete_endpoint(self, name: str) -> None:
        await self.run(calls.delete_endpoint(name))
