"""The calls about the credentials of S3 buckets. They do no I/O."""

from __future__ import annotations

from rewardline import calls
from rewardline.calls import Call, segment
from rewardline.job_wire import Bucket


def add(
    name: str,
    *,
    access_key_id: str,
    secret_access_key: str,
    session_token: str | None = None,
    endpoint: str | None = None,
    region: str | None = None,
) -> Call[Bucket]:
    """Stores the credentials for `s3://NAME/`, in place of any earlier ones. The bucket is not called yet."""
    keys = {"access_key_id": access_key_id, "secret_access_key": secret_access_key, "session_token": session_token}
    return calls.post("/v1/buckets", name=name, endpoint=endpoint, region=region, **keys)


def every() -> Call[list[Bucket]]:
    """All of them, without their secrets."""
    return calls.list_of("buckets")


def remove(name: str) -> Call[None]:
    """Forgets the credentials. The bucket itself is not touched."""
    return calls.delete(f"/v1/buckets/{segment(name)}")
