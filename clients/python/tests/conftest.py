"""The built platform, which needs `npm run build`, and a proxy in front of it that records and breaks requests."""

from __future__ import annotations

import asyncio
import inspect
import os
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

import httpx
import pytest
from hypothesis import settings

from proxy import Proxy
from rewardline import AsyncRewardline, Rewardline, attempts, parts
from samples import KEY, Call, Customer
from servers import served

os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", RAY_USAGE_STATS_ENABLED="0", OMP_NUM_THREADS="1")
settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def url(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    with served(tmp_path_factory.mktemp("data")) as platform:
        yield platform.url


@pytest.fixture(autouse=True)
def environment(url: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("REWARDLINE_URL", url)
    monkeypatch.setenv("REWARDLINE_API_KEY", KEY)
    monkeypatch.setattr(attempts, "FIRST_DELAY_S", 0.001)


@pytest.fixture
def client() -> Iterator[Rewardline]:
    with Rewardline() as client:
        yield client


@pytest.fixture
def proxy(url: str, environment: None, monkeypatch: pytest.MonkeyPatch) -> Iterator[Proxy]:
    with Proxy(url) as proxy:
        monkeypatch.setenv("REWARDLINE_URL", proxy.url)
        yield proxy
        proxy.shutdown()


@pytest.fixture(params=["sync", "async"])
def call(request: pytest.FixtureRequest, proxy: Proxy) -> Call:
    """Calls a method of either client, such as "datasets.rows", through the proxy. An iterator is read into `into`."""

    def call_sync(method: str, *arguments: Any, into: list[Any] | None = None, **options: Any) -> Any:
        with Rewardline(retries=2) as client:
            answer = attrgetter(method)(client)(*arguments, **options)
            if not inspect.isgenerator(answer):
                return answer
            items = [] if into is None else into
            for item in answer:
                items.append(item)
            return items

    async def call_async(method: str, *arguments: Any, into: list[Any] | None = None, **options: Any) -> Any:
        async with AsyncRewardline(retries=2) as client:
            answer = attrgetter(method)(client)(*arguments, **options)
            if not inspect.isasyncgen(answer):
                return await answer
            items = [] if into is None else into
            async for item in answer:
                items.append(item)
            return items

    return call_sync if request.param == "sync" else lambda *given, **named: asyncio.run(call_async(*given, **named))


@pytest.fixture
def operator(url: str) -> Iterator[httpx.Client]:
    with httpx.Client(base_url=url, headers={"authorization": f"Bearer {KEY}"}, timeout=None, trust_env=False) as http:
        yield http


@pytest.fixture
def customer(operator: httpx.Client, environment: None, monkeypatch: pytest.MonkeyPatch) -> Customer:
    """Creates an account whose key the clients then use, and gives its id."""

    def create(amount_micros: int, **limits: int) -> str:
        account = operator.post("/v1/accounts", json={"name": "Customer", **limits}).json()
        operator.post(f"/v1/accounts/{account['id']}/credits", json={"amount_micros": amount_micros}).raise_for_status()
        monkeypatch.setenv("REWARDLINE_API_KEY", account["key"])
        return account["id"]

    return create


@pytest.fixture
def a_part_for_each_group(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(parts, "PARTS_PER_LIMIT", 10**9)
