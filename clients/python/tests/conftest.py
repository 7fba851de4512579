"""The built platform, which needs `npm run build`, and a proxy in front of it that records and breaks requests."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterator

import pytest
from hypothesis import settings

from proxy import Proxy
from rewardline import Rewardline, attempts
from samples import KEY, ROOT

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
