"""The calls about datasets, apart from `uploads` and `appends`. They do no I/O."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from rewardline import calls
from rewardline.calls import Call, Request, segment
from rewardline.downloads import stream_file
from rewardline.encoding import encode
from rewardline.errors import RewardlineError
from rewardline.job_wire import Dataset, DatasetList, DatasetRow
from rewardline.polling import poll_until
from rewardline.streams import Stream, check_range, stream_rows


def _path(id: str, route: str = "") -> str:
    return f"/v1/datasets/{segment(id, 'id')}{route}"


def import_s3(
    url: str, *, name: str | None = None, mapping: Mapping[str, Any] | None = None, idempotency_key: str | None = None
) -> Call[Dataset]:
    """Copies an `s3://` object or prefix, with the credentials that `buckets.add` has stored."""
    return calls.post("/v1/datasets/imports", idempotency_key, url=url, name=name, mapping=mapping)


def create(name: str, *, mapping: Mapping[str, Any] | None = None, idempotency_key: str | None = None) -> Call[Dataset]:
    """Makes an empty dataset, to append to."""
    return calls.post("/v1/datasets/empty", idempotency_key, name=name, mapping=mapping)


def remap(id: str, mapping: Mapping[str, Any]) -> Call[Dataset]:
    """Has a ready or failed dataset read again, with another mapping."""
    return calls.answer_to(Request("POST", _path(id, "/mapping"), encode(mapping, "mapping")))


def get(id: str) -> Call[Dataset]:
    return calls.get(_path(id))


def page(*, before: int | None = None, limit: int | None = None) -> Call[DatasetList]:
    """One page, the newest first. `before` is the `next` of the page before."""
    return calls.get("/v1/datasets", before=before, limit=limit)


def wait(id: str, *, on_progress: Callable[[Dataset], object] | None = None) -> Call[Dataset]:
    """Returns once it is no longer `processing`. That it has `failed` is for the caller to see."""
    return poll_until(_path(id), lambda dataset: dataset["status"] != "processing", on_progress)


def rows(id: str, *, start: int = 0, limit: int | None = None, columns: bool = False) -> Stream[DatasetRow]:
    """The rows that it has once it is read, in order. With `columns`, each also comes as its file has it."""
    check_range(start, limit)
    dataset = yield from wait(id)
    if dataset["status"] != "ready":
        remedy = dataset["error"]["message"] if dataset["error"] else "Finish its upload first."
        raise RewardlineError("wrong_status", f"{id} has the status {dataset['status']}. {remedy}")
    end = dataset["rows"] if limit is None else min(start + limit, dataset["rows"])
    yield from stream_rows(_path(id, "/rows"), {"columns": "true" if columns else None}, start, end, is_whole=True)


def download(id: str) -> Stream[bytes]:
    """The uploaded bytes. For a dataset of several files, or with appends, JSON Lines of each row's own columns."""
    dataset = yield from get(id)
    yield from stream_file(_path(id, "/file"), dataset["bytes"])


def delete(id: str) -> Call[None]:
    """It is refused while a batch that has not ended uses it."""
    return calls.delete(_path(id))
