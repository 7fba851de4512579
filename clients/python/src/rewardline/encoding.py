"""Turns a dataset's values into JSON, and measures it as the platform does."""

from __future__ import annotations

import datetime
import decimal
import itertools
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rewardline.errors import RewardlineError

_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


class Shape(NamedTuple):
    values: int
    depth: int


def encode(value: object, param: str) -> bytes:
    """NaN and integers of any size are written as Python writes them, which the platform reads."""
    try:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise RewardlineError("invalid_request", f"{param}: this cannot be sent as JSON: {error}.", param) from None
    # A lone surrogate has no UTF-8 form, and its backslash escape is JSON's too.
    return text.encode("utf-8", "backslashreplace")


def _plain(value: Any) -> object:
    """Values of numpy, torch, pandas and OmegaConf are known by their traits, so that none of those is imported."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if str(getattr(value, "dtype", "")) in ("float16", "float32"):
        # Through its digits, so that a reference of 0.1 does not arrive as 0.10000000149.
        return value.astype(str).astype(float).tolist()
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, (bytes, bytearray)):
        return list(value)
    if isinstance(value, decimal.Decimal):
        return str(value) if value.is_finite() else None
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    raise TypeError(f"it holds a value of the type {type(value).__name__}")


def shape_of(encoded: bytes) -> Shape:
    unescaped = encoded.replace(b"\\\\", b"").replace(b'\\"', b"")
    outline = b'"'.join(unescaped.split(b'"')[::2])
    filled = outline.count(b"[") + outline.count(b"{") - outline.count(b"[]") - outline.count(b"{}")
    depths = itertools.accumulate(1 if mark in b"[{" else -1 for mark in outline.translate(None, _NOT_BRACKETS))
    return Shape(values=1 + outline.count(b",") + filled, depth=max(depths, default=0))
