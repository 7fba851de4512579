"""The processes of a distributed training run."""

from __future__ import annotations

import sys
from typing import Any, TypeVar

T = TypeVar("T")


def process_count() -> int:
    # A distributed run has imported torch already, and any other should not pay for it.
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return int(distributed.get_world_size())
    return 1


class Peers:
    """This process alone, or all of them. All must connect in the same order, and then gather equally often."""

    def __init__(self, connect: bool) -> None:
        self.rank = 0
        self._group: Any = None
        if connect:
            distributed = sys.modules["torch.distributed"]
            # A group of its own cannot be confused with another reward function's, and gloo needs no GPU, so it
            # works from a thread that has not chosen one.
            self._group = distributed.new_group(backend="gloo")
            self.rank = distributed.get_rank()

    def gather(self, own: T) -> list[T]:
        """Every process's value, in the order of their ranks."""
        if self._group is None:
            return [own]
        values = [own] * process_count()
        sys.modules["torch.distributed"].all_gather_object(values, own, group=self._group)
        return values
