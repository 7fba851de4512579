from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

Call = Callable[..., Any]

ROOT = Path(__file__).parents[3]
KEY = "key-of-the-python-tests"
CHECKPOINT = str(ROOT / "test/fixtures/checkpoints/llama")
GROUP = {"prompt": "The capital of France?", "completions": ["Paris", "Lyon"], "reference": "Paris"}
# The bonus is needed, and so scored, only for a right answer.
GATED = {
    "type": "recipe",
    "components": {"right": "text", "bonus": {"type": "field", "path": "bonus"}},
    "formula": "right > 0 ? 1 + bonus : 0",
}
ABOVE_MEAN = {"type": "recipe", "formula": "tokens - group_mean(tokens)"}


def values_of(response: Any, field: str = "score") -> list[list[Any]]:
    return [[result[field] for result in group["results"]] for group in response["groups"]]
