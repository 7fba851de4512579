from __future__ import annotations

import asyncio
import gc
import hashlib
import os
import tracemalloc
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from proxy import HANG_UP, Cut, Proxy, lose_the_answer
from rewardline import AsyncRewardline, Rewardline, RewardlineError, uploads
from samples import Call, as_lines, numbered_rows

MIB = 2**20
SMALL = as_lines(numbered_rows(40))


@pytest.fixture(scope="module")
def large(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Three parts, of which the last is short."""
    path = tmp_path_factory.mktemp("files") / "large.jsonl"
    path.write_bytes(as_lines([{"prompt": "", "completion": f"{row:08}" * 2**14} for row in range(264)]))
    return path


def parts_sent(proxy: Proxy) -> list[int]:
    return sorted(int(seen.path.split("/")[-1]) for seen in proxy.seen if "/parts/" in seen.path)


def digest(chunks: Any) -> str:
    return hashlib.sha256(b"".join(chunks)).hexdigest()


def test_a_small_file_goes_in_one_request_and_is_stored_once(call: Call, proxy: Proxy, tmp_path: Path) -> None:
    path = tmp_path / f"é & #{uuid.uuid4()}?.csv"
    path.write_bytes(b"q,a\r\nWhy?,So.\r\n")
    mapping, progress = {"columns": {"prompt": "q", "completion": "a"}}, []
    proxy.faults = [lose_the_answer]
    id = call("datasets.upload", path, mapping=mapping, on_progress=progress.append)["id"]
    assert proxy.seen == [proxy.seen[0]] * 2
    assert progress == [{"id": id, "bytes": 15, "total_bytes": 15}]
    assert [row["group"] for row in call("datasets.rows", id)] == [{"prompt": "Why?", "completions": ["So."]}]
    assert [each["id"] for each in call("datasets.list")["datasets"] if each["name"] == path.name] == [id]
    assert b"".join(call("datasets.download", id)) == path.read_bytes()


def test_an_interrupted_upload_goes_on_with_its_missing_parts(call: Call, proxy: Proxy, large: Path) -> None:
    progress, size = [], large.stat().st_size
    # After the start and the look-up, one of the first two parts is stored, and nothing else.
    proxy.faults = [None, None, None, *[HANG_UP] * 20]
    with pytest.raises(RewardlineError, match="No answer"):
        call("datasets.upload", str(large), on_progress=progress.append)
    id = progress[0]["id"]
    assert progress[0] == {"id": id, "bytes": 0, "total_bytes": size}

    with Rewardline(str(proxy.platform.base_url)) as direct:
        while len(missing := direct.datasets.get(id)["upload"]["missing_parts"]) == 3:
            pass
        with pytest.raises(RewardlineError, match=f"is of {size:,} bytes, and rows has 3"):
            direct.datasets.upload(b"abc", resume=id)
        with pytest.raises(RewardlineError, match="Finish its upload"):
            next(direct.datasets.rows(id))
        progress.clear()
        direct.datasets.upload(large, resume=id, on_progress=progress.append)
        assert (len(missing), len(progress), progress[0]["bytes"], progress[-1]["bytes"]) == (2, 3, 16 * MIB, size)
        assert direct.datasets.wait(id)["rows"] == 264
        assert digest(direct.datasets.download(id)) == digest([large.read_bytes()])


def test_a_kept_key_finds_the_upload_after_ctrl_c(proxy: Proxy, large: Path) -> None:
    def interrupt(_: object) -> None:
        raise KeyboardInterrupt

    with Rewardline() as client:
        with pytest.raises(KeyboardInterrupt):
            client.datasets.upload(large, idempotency_key="large", on_progress=interrupt)
        (unfinished,) = client.datasets.list(limit=1)["datasets"]
        assert unfinished["status"] == "uploading"
        ids = [client.datasets.upload(large.read_bytes(), name=large.name, idempotency_key="large")["id"] for _ in "ab"]
    assert (ids, parts_sent(proxy)) == ([unfinished["id"]] * 2, [0, 1, 2])


def test_a_part_is_read_anew_for_each_attempt(call: Call, proxy: Proxy, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(uploads, "ONE_REQUEST_BYTES", 10)
    monkeypatch.setattr(uploads, "CHUNK_BYTES", 7)
    proxy.faults = [None, None, HANG_UP, lose_the_answer, None, lose_the_answer]
    id = call("datasets.upload", bytearray(SMALL))["id"]
    assert parts_sent(proxy) == [0, 0, 0]
    assert b"".join(call("datasets.download", id)) == SMALL


def test_a_file_that_changes_is_not_completed(call: Call, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(uploads, "ONE_REQUEST_BYTES", 10)
    path = tmp_path / "growing.jsonl"
    path.write_bytes(SMALL)
    with pytest.raises(RewardlineError) as caught:
        call("datasets.upload", path, on_progress=lambda _: path.write_bytes(SMALL * 2))
    assert (caught.value.code, call("datasets.list")["datasets"][0]["status"]) == ("file_changed", "uploading")


def test_what_cannot_be_uploaded_is_refused_unsent(call: Call, proxy: Proxy, tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "huge").touch()
    os.truncate(tmp_path / "huge", 10 * 2**30 + 1)
    for name, message in {"pipe": "not a regular file", ".": "not a regular file", "huge": "10,240 MiB"}.items():
        with pytest.raises(RewardlineError, match=message):
            call("datasets.upload", tmp_path / name)
    with pytest.raises(FileNotFoundError):
        call("datasets.upload", tmp_path / "absent")
    with pytest.raises(RewardlineError, match="^idempotency_key"):
        call("datasets.upload", SMALL, idempotency_key="a\nb")
    assert proxy.seen == []


def test_a_broken_download_gives_each_byte_once(call: Call, proxy: Proxy) -> None:
    id = call("datasets.upload", SMALL)["id"]
    proxy.faults = [None, Cut(100), Cut(50), Cut(101, is_clean=True), *[HANG_UP] * 4, Cut(900), Cut(900)]
    assert b"".join(call("datasets.download", id)) == SMALL
    proxy.faults = [None, *[Cut(100, is_clean=True)] * 3]
    with pytest.raises(RewardlineError, match="breaking off at byte 100"):
        call("datasets.download", id)
    proxy.faults = [None, Cut(100), lambda content: b" " + content]
    with pytest.raises(RewardlineError, match="changed while it was downloaded"):
        call("datasets.download", id)


@pytest.fixture
def traced() -> Iterator[None]:
    """With the collector off, what a cycle keeps counts too."""
    gc.disable()
    tracemalloc.start()
    yield
    tracemalloc.stop()
    gc.enable()


def test_a_file_is_never_held(large: Path, client: Rewardline, traced: None) -> None:
    async def round_trip() -> int:
        async with AsyncRewardline() as other:
            id = (await other.datasets.upload(large))["id"]
            return sum([len(chunk) async for chunk in other.datasets.download(id)])

    id = client.datasets.upload(large)["id"]
    assert sum(map(len, client.datasets.download(id))) == asyncio.run(round_trip()) == large.stat().st_size
    assert sum(1 for _ in client.datasets.rows(id)) == 264
    assert tracemalloc.get_traced_memory()[1] < 10 * MIB


def test_appended_rows_are_never_held(client: Rewardline, traced: None) -> None:
    rows = ({"prompt": "", "completion": "x" * 2**17} for _ in range(320))
    assert client.datasets.append(client.datasets.create("long")["id"], rows)["rows"] == 320
    assert tracemalloc.get_traced_memory()[1] < 24 * MIB
