"""The remote verifier's shards have eight rows, and each of its calls costs 10 micro-units."""

from __future__ import annotations

import _thread
import asyncio
import json
import signal
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest

from proxy import HANG_UP, Cut, Proxy, lose_the_answer, refusal
from rewardline import AsyncRewardline, Rewardline, RewardlineError, settings
from samples import GROUP, Call, Customer, as_lines, numbered_rows
from servers import Outside, served

ROWS = numbered_rows(40)
NUMBERS = list(range(40))


@pytest.fixture
def outside() -> Iterator[Outside]:
    with Outside() as outside:
        yield outside
        outside.released.set()
        outside.shutdown()


@pytest.fixture
def start(url: str, outside: Outside) -> Callable[..., str]:
    """Starts a batch whose scores are NUMBERS, past the proxy, and gives its id."""

    def start(url: str = url, **options: Any) -> str:
        with Rewardline(url) as direct:
            name = direct.register_endpoint(f"numbers-{outside.server_port}", outside.url)["name"]
            dataset = direct.datasets.upload(as_lines(ROWS))["id"]
            return direct.batches.create(dataset, {"type": "remote", "endpoint": name}, **options)["id"]

    return start


def scores_of(lines: Any) -> list[Any]:
    return [
        result["error"]["code"] if result["error"] else result["score"] for line in lines for result in line["results"]
    ]


def until_done(call: Call, id: str, rows: int) -> None:
    while call("batches.get", id)["progress"]["rows_done"] < rows:
        pass


def test_a_batch_scores_as_a_request_does(call: Call, proxy: Proxy, customer: Customer) -> None:
    customer(1000)
    groups = [{**GROUP, "id": "a\u2028b"}, {**GROUP, "id": 2**64, "prompt": "Another?", "reference": "Lyon"}]
    dataset, key = call("datasets.upload", as_lines(groups))["id"], str(uuid.uuid4())
    quote = call("batches.estimate", dataset, "text", advantage="grpo")
    proxy.faults = [lose_the_answer]
    ids = [call("batches.create", dataset, "text", advantage="grpo", idempotency_key=key)["id"] for _ in "ab"]
    (listed,) = call("batches.list")["batches"]
    assert ids == [listed["id"]] * 2

    lines = call("batches.results", ids[0])
    batch = call("batches.get", ids[0])
    assert (batch["summary"]["mean"], batch["cost_micros"], quote["cost_micros"]) == (0.5, 8, 8)
    assert [line["id"] for line in lines] == ["a\u2028b", "18446744073709551616"]
    direct = call("score", "text", groups, advantage="grpo")
    assert [line["results"] for line in lines] == [group["results"] for group in direct["groups"]]
    assert call("batches.delete", ids[0]) is None
    assert call("batches.list") == {"batches": [], "next": None}


def test_results_follow_a_running_batch(call: Call, start: Call, outside: Outside, proxy: Proxy) -> None:
    class Releasing(list):
        def append(self, line: Any) -> None:
            super().append(line)
            outside.released.set()

    outside.held_from = 16
    id = start()
    until_done(call, id, 16)
    proxy.faults = [None, without_line(15), Cut(30, is_clean=True, ends_in_error=True)]
    assert scores_of(call("batches.results", id, follow=False)) == NUMBERS[:16]
    assert scores_of(call("batches.results", id, start=3, limit=4)) == [3, 4, 5, 6]
    assert scores_of(call("batches.results", id, into=Releasing())) == NUMBERS
    assert call("batches.results", id, start=40) == call("batches.results", id, limit=0) == []


def test_a_pause_ends_a_wait_and_raises_in_results(call: Call, start: Call, customer: Customer) -> None:
    customer(1000)
    id, seen, lines = start(max_cost_micros=160), [], []
    paused = call("batches.wait", id, on_progress=seen.append)
    assert (paused["status"], paused["error"]["code"], seen[-1]) == ("paused", "max_cost_reached", paused)
    with pytest.raises(RewardlineError, match="paused at row") as caught:
        call("batches.results", id, into=lines)
    assert caught.value.code == "batch_paused"
    assert paused["error"]["message"] in caught.value.message
    call("batches.resume", id, max_cost_micros=400)
    assert scores_of(call("batches.results", id, start=len(lines), into=lines)) == NUMBERS


def test_pause_cancel_and_retry(call: Call, start: Call, outside: Outside) -> None:
    outside.held_from = 16
    id = start()
    until_done(call, id, 16)
    for verb, status in {"pause": "paused", "resume": "running", "cancel": "cancelled"}.items():
        assert call(f"batches.{verb}", id)["status"] == status
    assert scores_of(call("batches.results", id)) == NUMBERS[:16] + ["not_scored"] * 24
    outside.released.set()
    call("batches.retry", id)
    assert scores_of(call("batches.results", id)) == NUMBERS


def test_a_batch_that_fails_before_it_is_grouped_is_not_an_empty_one(call: Call) -> None:
    # One of 8 MiB or less would be refused at once.
    dataset = call("datasets.upload", as_lines([{**row, "notes": "x" * 2**18} for row in ROWS]))["id"]
    call("datasets.wait", dataset)
    id = call("batches.create", dataset, "text", group_by="id", advantage="grpo")["id"]
    with pytest.raises(RewardlineError, match="has no results. .*one completion") as caught:
        call("batches.results", id)
    assert caught.value.code == "wrong_status"


def without_line(index: int) -> Callable[[bytes], bytes]:
    return lambda content: b"".join(line for at, line in enumerate(content.splitlines(True)) if at != index)


def test_broken_results_give_each_row_once(call: Call, start: Call, proxy: Proxy) -> None:
    id = call("batches.wait", start())["id"]
    outage = [HANG_UP, refusal(503, "worker_unavailable")] * 3
    repeated, garbled = (lambda content: content[: content.index(b"\n") + 1] * 2), lambda content: b"\xff\n" + content
    proxy.faults = [
        None,
        Cut(300),
        Cut(300, is_clean=True),
        *outage,
        without_line(2),
        repeated,
        garbled,
        without_line(1),
    ]
    assert scores_of(call("batches.results", id)) == NUMBERS
    assert proxy.faults == []


@pytest.mark.parametrize("fault", [Cut(0), Cut(0, is_clean=True), Cut(9, is_clean=True), without_line(0)])
def test_results_are_never_silently_short(call: Call, start: Call, proxy: Proxy, fault: Any) -> None:
    id, lines = call("batches.wait", start())["id"], []
    proxy.faults = [None, without_line(39), fault, fault]
    with pytest.raises(RewardlineError, match="breaking off at row 39"):
        call("batches.results", id, into=lines)
    assert scores_of(lines) == NUMBERS[:39]


def test_an_outage_is_waited_out_only_once_the_batch_was_seen(start: Call, outside: Outside, proxy: Proxy) -> None:
    outside.held_from = 0
    id = start()
    for outage_wait_s, faults in [(600, [HANG_UP]), (0, [None, HANG_UP])]:
        proxy.faults = faults
        with (
            Rewardline(retries=0, outage_wait_s=outage_wait_s) as client,
            pytest.raises(RewardlineError, match="No answer"),
        ):
            client.batches.wait(id)
    proxy.faults = [None, HANG_UP, HANG_UP, lambda _: outside.released.set()]
    with Rewardline(retries=0) as client:
        assert client.batches.wait(id)["status"] == "completed"


@pytest.fixture
def interruptible() -> Iterator[None]:
    """A process that a script starts in the background inherits an ignored SIGINT."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_leaves_the_batch_running(client: Rewardline, start: Call, outside: Outside) -> None:
    outside.held_from = 16
    id, lines = start(), []
    with pytest.raises(KeyboardInterrupt):
        for line in client.batches.results(id):
            lines.append(line)
            if line["row"] == 9:
                _thread.interrupt_main()
    with pytest.raises(KeyboardInterrupt):
        client.batches.wait(id, on_progress=lambda _: _thread.interrupt_main())
    assert client.batches.get(id)["status"] == "running"
    outside.released.set()
    assert scores_of([*lines, *client.batches.results(id, start=len(lines))]) == NUMBERS


def test_an_iterator_that_is_left_gives_its_connection_back(start: Call, monkeypatch: pytest.MonkeyPatch) -> None:
    async def first_rows() -> list[int]:
        async with AsyncRewardline() as client:
            return [(await asyncio.wait_for(client.batches.results(id).__anext__(), 60))["row"] for _ in range(3)]

    monkeypatch.setattr(settings, "MAX_CONNECTIONS", 1)
    with Rewardline() as client:
        id = client.batches.wait(start())["id"]
        assert [next(client.batches.results(id))["row"] for _ in range(3)] == asyncio.run(first_rows()) == [0] * 3


def test_results_outlast_a_killed_platform(start: Call, outside: Outside, tmp_path: Path) -> None:
    outside.held_from = 16
    with served(tmp_path) as first, Rewardline(first.url, retries=1, outage_wait_s=100) as client:
        id = start(first.url)
        results = client.batches.results(id)
        lines = [next(results) for _ in range(16)]
        first.process.kill()
        first.process.wait()
        with ThreadPoolExecutor(1) as threads:
            rest = threads.submit(list, results)
            outside.released.set()
            with served(tmp_path, first.url.split(":")[-1]):
                # A new cap wakes it sooner than the alarm would.
                client.batches.resume(id, max_cost_micros=1000)
                assert scores_of(lines + rest.result()) == NUMBERS


def test_from_a_bucket_and_back(call: Call, outside: Outside, customer: Customer) -> None:
    customer(1000)
    keys = {"access_key_id": "id", "secret_access_key": "secret", "session_token": "token"}
    bucket = call("buckets.add", "runs", endpoint=outside.url, region="eu-west-1", **keys)
    assert (call("buckets.list"), bucket["region"]) == ([bucket], "eu-west-1")
    outside.objects["/runs/in.jsonl"] = as_lines([GROUP])
    dataset = call("datasets.import_s3", "s3://runs/in.jsonl", name="night")
    assert (dataset["name"], call("datasets.wait", dataset["id"])["error"]) == ("night", None)

    id = call("batches.create", dataset["id"], "text", output="s3://runs/first.jsonl")["id"]
    (line,) = call("batches.results", id)
    assert scores_of([line]) == [1, 0]
    assert call("batches.export", id, "s3://runs/again.jsonl") == {"output": "s3://runs/again.jsonl", "rows": 1}
    assert [json.loads(outside.objects[f"/runs/{name}.jsonl"]) for name in ("first", "again")] == [line, line]
    assert call("buckets.remove", "runs") is None
    assert call("buckets.list") == []
