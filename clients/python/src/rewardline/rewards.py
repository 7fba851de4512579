"""Turns results into the numbers that a trainer takes and logs."""

from __future__ import annotations

import logging
import math
import numbers
from collections import Counter
from collections.abc import Sequence
from typing import Literal, Union

from rewardline.errors import UnscoredError
from rewardline.wire import Result

OnError = Union[Literal["fail", "skip"], float]

logger = logging.getLogger("rewardline")


def check_on_error(on_error: object, words: Sequence[str]) -> None:
    is_number = isinstance(on_error, numbers.Real) and not isinstance(on_error, bool) and math.isfinite(on_error)
    if not is_number and on_error not in words:
        choices = ", ".join(f'"{word}"' for word in words)
        raise ValueError(f"on_error must be {choices} or a finite number, and not {on_error!r}.")


def rewards_of(results: Sequence[Result], on_error: OnError) -> list[float | None]:
    errors = [result["error"] for result in results if result["error"]]
    if errors and on_error == "fail":
        code, message = errors[0]["code"], errors[0]["message"]
        raise UnscoredError(
            code,
            f"{len(errors)} of {len(results)} completions could not be scored. The first has {code}: {message} "
            "Set on_error to train through such completions.",
        )
    if errors:
        # Only codes are logged, since a message can quote the dataset.
        counts = dict(Counter(error["code"] for error in errors))
        logger.warning("on_error=%s stands in for %d of %d scores: %s", on_error, len(errors), len(results), counts)
    substitute = None if isinstance(on_error, str) else float(on_error)
    return [substitute if result["score"] is None else float(result["score"]) for result in results]


def figures_of(result: Result, components: Sequence[str]) -> dict[str, float]:
    """The same keys whatever happened, and only finite values, since trainers average them across processes."""
    figures = {"substituted": float(result["score"] is None), "truncated": float(result.get("truncated", False))}
    for name in components:
        value = result.get("components", {}).get(name)
        figures[f"components/{name}"] = float(value or 0)
        figures[f"components/{name}/scored"] = float(value is not None)
    return figures
