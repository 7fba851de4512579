"""The JSON of datasets, batches and buckets, as types. A platform's /docs describes every field."""

from __future__ import annotations

from typing import Any, Literal, TypedDict

from rewardline.wire import Advantage, Estimate, Group, Result, ResultError


class JobError(TypedDict):
    code: str
    message: str


class Upload(TypedDict):
    part_bytes: int
    missing_parts: list[int]


class UploadProgress(TypedDict):
    """`id` is the dataset's. Keep it to pass as `resume`."""

    id: str
    bytes: int
    total_bytes: int


class Appended(TypedDict):
    """`rows` counts the bad ones too, and `problems` describes the first few."""

    rows: int
    bad_rows: int
    problems: list[str]


class _Dataset(Appended):
    id: str
    name: str
    status: Literal["uploading", "processing", "ready", "failed"]
    error: JobError | None
    bytes: int
    completions: int
    mapping: dict[str, Any] | None
    warnings: list[str]
    source: str | None
    created_at: str


class Dataset(_Dataset, total=False):
    upload: Upload


class DatasetList(TypedDict):
    datasets: list[Dataset]
    next: int | None


class _DatasetRow(TypedDict):
    row: int
    id: str | float | None
    place: str


class DatasetRow(_DatasetRow, total=False):
    """It has a `group`, or else a `problem`."""

    group: Group
    problem: str
    columns: Any


class BatchProgress(TypedDict):
    rows: int
    rows_done: int
    scored: int
    failed: int
    rows_per_second: float | None
    seconds_left: float | None


class GroupSizes(TypedDict):
    count: int
    sizes: dict[str, int]


Bin = TypedDict("Bin", {"from": float, "to": float, "count": int})


class ErrorCount(ResultError):
    count: int
    first_row: int


class BatchSummary(TypedDict):
    scored: int
    unscored: int
    passed: int | None
    mean: float | None
    std: float | None
    min: float | None
    max: float | None
    quantiles: dict[str, float]
    histogram: list[Bin]
    errors: list[ErrorCount]


class WebhookStatus(TypedDict):
    endpoint: str
    status: Literal["waiting", "sending", "delivered", "failed"]
    error: str | None


class Batch(TypedDict):
    id: str
    status: Literal["queued", "running", "paused", "completed", "failed", "cancelled"]
    error: JobError | None
    dataset: str
    scorer: dict[str, Any]
    group_by: str | None
    advantage: Advantage | None
    progress: BatchProgress
    groups: GroupSizes | None
    warnings: list[str]
    cost_micros: int
    max_cost_micros: int | None
    summary: BatchSummary | None
    output: str | None
    webhook: WebhookStatus | None
    created_at: str
    ended_at: str | None


class BatchList(TypedDict):
    batches: list[Batch]
    next: int | None


class BatchEstimate(Estimate):
    rows: int
    completions: int
    groups: GroupSizes
    warnings: list[str]
    is_sampled: bool


class _ResultLine(TypedDict):
    row: int
    id: str | float | None
    group: int | None
    results: list[Result]


class ResultLine(_ResultLine, total=False):
    details: dict[str, Any]


class Exported(TypedDict):
    output: str
    rows: int


class Bucket(TypedDict):
    name: str
    endpoint: str | None
    region: str
    access_key_id: str
    updated_at: str
