from __future__ import annotations

import inspect
import json
import pickle
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from proxy import Cut, Proxy, lose_the_answer, refusal
from rewardline import AsyncRewardline, Rewardline, RewardlineError, parts
from rewardline.streams import Lines
from samples import Call, as_lines, numbered_rows

ROWS = numbered_rows(40)


@pytest.fixture
def empty(url: str) -> str:
    with Rewardline(url) as direct:
        return direct.datasets.create("appended")["id"]


@pytest.fixture
def small_parts(monkeypatch: pytest.MonkeyPatch) -> None:
    """A row has four values, so ten fit a part."""
    monkeypatch.setattr(parts, "PARTS_PER_LIMIT", 500_000 / 41)


def columns_of(call: Call, id: str) -> list[Any]:
    return [row["columns"] for row in call("datasets.rows", id, columns=True)]


@given(st.lists(st.text("a\r\n\u2028\u2029\x85\x0b\x1c😀").map(str.encode)), st.integers(1, 5))
def test_lines_end_at_line_feeds_however_the_bytes_arrive(texts: list[bytes], size: int) -> None:
    whole, lines = b"".join(texts), Lines()
    ended = [line for at in range(0, len(whole), size) for line in lines.ended_by(whole[at : at + size])]
    assert [*ended, lines.unfinished] == whole.split(b"\n")


@pytest.mark.usefixtures("small_parts")
def test_appends_keep_their_order_and_are_stored_once(call: Call, proxy: Proxy, empty: str) -> None:
    rows = [*ROWS[:25], {"id": "bad", "prompt": "P", "completion": None}, *ROWS[25:]]
    proxy.faults = [None, lose_the_answer]
    added = call("datasets.append", empty, iter(rows))
    assert [len(seen.body["rows"]) for seen in proxy.seen] == [10, 10, 10, 10, 10, 1]
    assert (added["rows"], added["bad_rows"]) == (41, 1)
    assert [problem.split(":")[0] for problem in added["problems"]] == ["rows[25]"]
    assert columns_of(call, empty) == rows
    assert [json.loads(line) for line in b"".join(call("datasets.download", empty)).splitlines()] == rows
    assert [row["row"] for row in call("datasets.rows", empty, start=np.int64(39), limit=5)] == [39, 40]
    assert call("datasets.append", empty, []) == {"rows": 0, "bad_rows": 0, "problems": []}


def test_a_list_past_a_requests_limit_is_split(client: Rewardline, empty: str) -> None:
    rows = [{"prompt": "", "completion": str(row), "metadata": {"tokens": [0] * 60_000}} for row in range(9)]
    assert client.datasets.append(empty, rows)["rows"] == 9
    assert [row["group"]["completions"] for row in client.datasets.rows(empty)] == [[str(row)] for row in range(9)]


def test_values_and_text_come_back_whole(call: Call, empty: str) -> None:
    text = "a\u2028b\u2029c\x85d\re\nf😀"
    metadata = {"n": np.int64(7), "x": np.float32(0.1), "nan": np.nan, "big": np.uint64(2**64 - 1)}
    row = {"id": 2**70 + 1, "prompt": text, "completions": np.array([text, "b"]), "metadata": metadata}
    call("datasets.append", empty, [row])
    (stored,) = call("datasets.rows", empty)
    assert (stored["id"], stored["group"]["completions"]) == ("1180591620717411303425", [text, "b"])
    assert stored["group"]["metadata"] == {"n": 7, "x": 0.1, "nan": None, "big": "18446744073709551615"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([ROWS[0], {"prompt": "é" * 2**22}], r"rows\[1\]: .*8 MiB"),
        ([ROWS[0], [0] * 499_998], r"rows\[1\]: .*500,000 JSON values"),
        ([ROWS[0], json.loads("[" * 63 + "]" * 63)], r"rows\[1\]: .*64 levels"),
        ([ROWS[0], {"prompt": object()}], r"rows\[1\]: .*the type object"),
        (ROWS[0], "not a dict"),
        ("rows.jsonl", "not a str"),
        (SimpleNamespace(), "not a SimpleNamespace"),
        (type("Frame", (list,), {"columns": ["prompt"]})(["prompt"]), "not a Frame"),
    ],
)
def test_an_unsendable_list_is_refused_before_any_is_sent(call: Call, proxy: Proxy, rows: Any, message: str) -> None:
    with pytest.raises(RewardlineError, match=message) as caught:
        call("datasets.append", "ds_1", rows)
    assert (caught.value.appended_rows, proxy.seen) == (0, [])


@pytest.mark.usefixtures("small_parts")
def test_a_failed_append_says_how_far_it_came(call: Call, proxy: Proxy, empty: str) -> None:
    proxy.faults = [None, None, refusal(507, "storage_failed")]
    with pytest.raises(RewardlineError) as caught:
        call("datasets.append", empty, ROWS)
    assert pickle.loads(pickle.dumps(caught.value)).appended_rows == 20

    with pytest.raises(RewardlineError, match=r"^rows\[13\]") as caught:
        call("datasets.append", empty, iter([*ROWS[20:33], object()]))
    assert caught.value.appended_rows == 13

    def failing() -> Iterator[Any]:
        yield from ROWS[33:]
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        call("datasets.append", empty, failing())
    assert columns_of(call, empty) == ROWS


@pytest.mark.usefixtures("small_parts")
def test_a_download_of_appends_never_passes_on_a_break(call: Call, proxy: Proxy, empty: str) -> None:
    own_error = {"error": {"code": "worker_unavailable", "message": "It broke.", "request_id": "req_1"}}
    rows = [*ROWS[:11], own_error]
    call("datasets.append", empty, rows)
    lines = [json.dumps(row, separators=(",", ":")).encode() + b"\n" for row in rows]
    whole, ten, eleven = (b"".join(lines[:count]) for count in (12, 10, 11))
    # With ten whole lines, half a line and the error make up the number that was promised.
    for size, ends_in_error in [(len(ten) + 5, True), (len(ten), True), (len(eleven), False), (len(whole) - 1, False)]:
        proxy.faults = [None, Cut(size, is_clean=True, ends_in_error=ends_in_error)]
        assert b"".join(call("datasets.download", empty)) == whole


def test_a_failed_dataset_is_remapped_and_deleted(call: Call) -> None:
    id, seen = call("datasets.upload", as_lines([{"left": "Why?", "right": "So."}]))["id"], []
    failed = call("datasets.wait", id, on_progress=seen.append)
    assert (failed["status"], seen[-1]) == ("failed", failed)
    with pytest.raises(RewardlineError, match="status failed.*left"):
        call("datasets.rows", id)
    call("datasets.remap", id, {"columns": {"prompt": "left", "completion": "right"}})
    assert [row["group"]["completions"] for row in call("datasets.rows", id)] == [["So."]]
    assert call("datasets.delete", id) is None
    with pytest.raises(RewardlineError) as caught:
        call("datasets.get", id)
    assert caught.value.code == "not_found"


def test_pages(call: Call) -> None:
    ids = [call("datasets.create", name)["id"] for name in "abc"]
    first = call("datasets.list", limit=2)
    second = call("datasets.list", limit=1, before=first["next"])
    assert [each["id"] for each in first["datasets"] + second["datasets"]] == ids[::-1]


def test_bad_arguments_are_named(call: Call, proxy: Proxy) -> None:
    for id, options, param in [("..", {}, "id"), ({"id": "ds_1"}, {}, "id"), ("ds_1", {"start": -1}, "start")]:
        with pytest.raises(RewardlineError) as caught:
            call("datasets.rows", id, **options)
        assert (caught.value.param, proxy.seen) == (param, [])


@pytest.mark.parametrize("subject", ["datasets", "batches", "buckets"])
def test_both_clients_have_the_same_methods(subject: str) -> None:
    sync, other = (vars(getattr(kind(), subject)) for kind in (Rewardline, AsyncRewardline))
    assert {name: inspect.unwrap(sync[name]) for name in sync} == {name: inspect.unwrap(other[name]) for name in other}
