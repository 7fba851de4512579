"""Puts a trainer's flat batch, which repeats a prompt for each completion, back into groups."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rewardline.encoding import encode
from rewardline.wire import CompletionObject, Group


class Row(NamedTuple):
    prompt: Any
    completion: Any
    token_count: int | None
    reference: Any
    tools: Any
    metadata: dict[str, Any]


def column_names(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def column(columns: Mapping[str, Any], name: str, length: int) -> Sequence[Any]:
    def is_column(values: Any) -> bool:
        return hasattr(values, "__len__") and not isinstance(values, (str, Mapping)) and len(values) == length

    if not is_column(columns.get(name)):
        present = ", ".join(sorted(key for key, values in columns.items() if is_column(values))) or "none"
        raise ValueError(
            f"The batch has no column {name!r} with a value for each completion. Its columns are: {present}. "
            "Check the name, and leave remove_unused_columns off."
        )
    return list(columns[name])


def with_prefill(completion: Any, prefill: str) -> Any:
    """Puts back what the policy's template wrote at the start of the answer, such as `<think>`."""

    def begun(text: str) -> str:
        return text if text.lstrip().startswith(prefill.strip()) else prefill + text

    def restored(message: Any) -> Any:
        # A trainer that has set the reasoning apart has read the template's opening already.
        is_parsed = any(message.get(key) is not None for key in ("reasoning_content", "reasoning", "thinking"))
        if message.get("role") != "assistant" or not isinstance(message.get("content"), str) or is_parsed:
            return message
        return {**message, "content": begun(message["content"])}

    if not prefill:
        return completion
    return begun(completion) if isinstance(completion, str) else [restored(message) for message in completion]


def regroup(rows: Sequence[Row], needs_whole_groups: bool, group_size: int | None) -> list[tuple[int, Group]]:
    """Each group, with the index of its first row. Rows join when they are adjacent and pose the same problem."""

    def problem_at(index: int) -> tuple[object, ...]:
        row = rows[index]
        # Values are compared as JSON, since NaN differs from itself and arrays compare by element.
        problem = encode(row.prompt, "prompt"), encode(row.reference, "reference"), encode(row.tools, "tools")
        if not needs_whole_groups:
            # Parting a group changes no score here, and leaves a switch every column to read.
            return *problem, encode(row.metadata, "metadata")
        # The trainer keeps two groups apart even when they drew the same prompt.
        return *problem, group_size and index // group_size

    runs = [list(run) for _, run in itertools.groupby(range(len(rows)), problem_at)]
    return [(run[0], group_of([rows[index] for index in run])) for run in runs]


def group_of(rows: Sequence[Row]) -> Group:
    first = rows[0]
    shared = {
        name: value
        for name, value in first.metadata.items()
        if len({encode(row.metadata[name], f"metadata.{name}") for row in rows}) == 1
    }
    return {
        "prompt": first.prompt,
        "completions": [_completion_of(row) for row in rows],
        "reference": first.reference,
        "tools": first.tools,
        "metadata": shared,
    }


def _completion_of(row: Row) -> CompletionObject:
    completion: CompletionObject = (
        {"text": row.completion} if isinstance(row.completion, str) else {"messages": row.completion}
    )
    if row.token_count is not None:
        completion["token_count"] = row.token_count
    if row.metadata:
        completion["metadata"] = row.metadata
    return completion
