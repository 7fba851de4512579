"""The built platform, which needs `npm run build`, and a proxy in front of it that records and breaks requests."""

from __future__ import annotations

import asyncio
import os
import re
import subprocess
from collections.abc import Iterator
from typing import Any

import pytest
from hypothesis import settings

from proxy import Proxy
from rewardline import AsyncRewardline, Rewardline, attempts, parts
from samples import KEY, ROOT, Call

os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", RAY_USAGE_STATS_ENABLED="0", OMP_NUM_THREADS="1")
settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def url(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    data = tmp_path_factory.mktemp("data")
    command = ["node", str(ROOT / "dist/rewardline.js"), "serve", "--port", "0", "--data", str(data)]
    environment = {**os.environ, "REWARDLINE_API_KEY": KEY}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as platform:
        try:
            address = re.search(r"http://[\d.:]+", platform.stdout.readline())
            assert address, "The platform did not start. Run `npm run build` first."
            yield address[0]
        finally:
            platform.terminate()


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
    """Calls a method of either client, through the proxy."""

    def call_sync(method: str, *arguments: Any, **options: Any) -> Any:
        with Rewardline(retries=2) as client:
            return getattr(client, method)(*arguments, **options)

    async def call_async(method: str, *arguments: Any, **options: Any) -> Any:
        async with AsyncRewardline(retries=2) as client:
            return await getattr(client, method)(*arguments, **options)

    return call_sync if request.param == "sync" else lambda *given, **named: asyncio.run(call_async(*given, **named))


@pytest.fixture
def a_part_for_each_group(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(parts, "PARTS_PER_LIMIT", 10**9)
