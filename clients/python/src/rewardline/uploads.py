"""Sends a file in one request or in parts. It is read as it is sent, a chunk at a time."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from rewardline import calls
from rewardline.calls import Call, Chunks, Request, segment, with_query
from rewardline.encoding import encode
from rewardline.errors import RewardlineError
from rewardline.job_wire import Dataset, Upload, UploadProgress

MAX_DATASET_BYTES = 10 * 2**30
ONE_REQUEST_BYTES = 8 * 2**20
CHUNK_BYTES = 2**18


class BytesSource:
    name = "rows"

    def __init__(self, content: bytes | bytearray | memoryview) -> None:
        self._content = memoryview(content).cast("B")
        self.size = len(self._content)

    def read(self, start: int, end: int) -> Iterator[bytes]:
        for at in range(start, end, CHUNK_BYTES):
            yield bytes(self._content[at : min(at + CHUNK_BYTES, end)])


class FileSource:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path).absolute()
        self._first = self._path.stat()
        if not stat.S_ISREG(self._first.st_mode):
            message = f"file: {self._path} is not a regular file. Save the rows to one, and upload that."
            raise RewardlineError("invalid_request", message, "file")
        self.name, self.size = self._path.name, self._first.st_size

    def read(self, start: int, end: int) -> Iterator[bytes]:
        """Each chunk is checked before it leaves, so that no dataset is made of two versions of the file."""
        with self._path.open("rb") as file:
            file.seek(start)
            for at in range(start, end, CHUNK_BYTES):
                wanted = min(CHUNK_BYTES, end - at)
                chunk, now = file.read(wanted), os.fstat(file.fileno())
                if (len(chunk), now.st_size, now.st_mtime_ns) != (wanted, self.size, self._first.st_mtime_ns):
                    message = f"{self._path} changed while it was uploaded. Upload it afresh once it is finished."
                    raise RewardlineError("file_changed", message)
                yield chunk


def upload(
    file: str | os.PathLike[str] | bytes | bytearray | memoryview,
    *,
    name: str | None = None,
    mapping: Mapping[str, Any] | None = None,
    resume: str | None = None,
    on_progress: Callable[[UploadProgress], object] | None = None,
    idempotency_key: str | None = None,
) -> Call[Dataset]:
    """Takes a path, or a file's bytes. It returns once they are stored, and `wait` once they are read.

    Args:
        name: By default the file's own. Its extension helps to tell JSON from CSV.
        resume: The id of an unfinished upload of these very bytes. Only its missing parts are sent.
        on_progress: Called once the dataset has an id, and after each part.
        idempotency_key: With one that you keep, a call made again after a crash goes on with the same dataset.
    """
    source = BytesSource(file) if isinstance(file, (bytes, bytearray, memoryview)) else FileSource(file)
    name, size = source.name if name is None else name, source.size
    if size > MAX_DATASET_BYTES:
        message = f"{name} is over the limit of {MAX_DATASET_BYTES // 2**20:,} MiB. Gzip it, or split it."
        raise RewardlineError("limit_exceeded", message, "file")

    def chunks(start: int, end: int) -> Chunks:
        return Chunks(end - start, partial(source.read, start, end))

    dataset: Dataset
    if resume is None and size <= ONE_REQUEST_BYTES:
        query = {"name": name, "mapping": None if mapping is None else encode(mapping, "mapping")}
        path = with_query("/v1/datasets", query)
        dataset = yield from calls.answer_to(Request("POST", path, chunks(0, size), idempotency_key=idempotency_key))
    else:
        if resume is None:
            begun: Dataset = yield from calls.post(
                "/v1/datasets/uploads", idempotency_key, name=name, mapping=mapping, bytes=size
            )
            resume = begun["id"]
        # A new one is looked up too, as an answer that was kept for its key does not know of the parts sent since.
        dataset = yield from calls.get(f"/v1/datasets/{segment(resume, 'resume')}")
        if dataset["bytes"] != size:
            message = f"resume: {resume} is of {dataset['bytes']:,} bytes, and {name} has {size:,}. Upload it afresh."
            raise RewardlineError("invalid_request", message, "resume")

    unfinished: Upload = dataset.get("upload") or {"part_bytes": size, "missing_parts": []}
    part_bytes, path = unfinished["part_bytes"], f"/v1/datasets/{dataset['id']}"
    bodies = {
        part: chunks(part * part_bytes, min((part + 1) * part_bytes, size)) for part in unfinished["missing_parts"]
    }
    stored = 0

    def count(added: int) -> None:
        nonlocal stored
        stored += added
        if on_progress:
            on_progress({"id": dataset["id"], "bytes": stored, "total_bytes": size})

    count(size - sum(body.size for body in bodies.values()))
    if dataset["status"] == "uploading":
        yield [
            Request("POST", f"{path}/parts/{part}", body, on_answer=partial(count, body.size))
            for part, body in bodies.items()
        ]
        dataset = yield from calls.answer_to(Request("POST", f"{path}/complete"))
    return dataset
