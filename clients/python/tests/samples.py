from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

Call = Callable[..., Any]
Customer = Callable[..., str]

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


def numbered_rows(count: int) -> list[dict[str, Any]]:
    """Four adjacent rows share a prompt, and a completion is its row's number."""
    return [{"id": f"r{row}", "prompt": f"P{row // 4}", "completion": str(row)} for row in range(count)]


def as_lines(rows: list[Any]) -> bytes:
    return "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows).encode()


def values_of(response: Any, field: str = "score") -> list[list[Any]]:
    return [[result[field] for result in group["results"]] for group in response["groups"]]
