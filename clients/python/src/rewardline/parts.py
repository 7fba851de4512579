"""Shares groups out among requests that fit the platform's limits."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Sized

from rewardline.encoding import encode, shape_of
from rewardline.errors import OverLimitError, RewardlineError
from rewardline.wire import Group

MAX_BYTES = 16 * 2**20
MAX_COMPLETIONS = 8192
MAX_VALUES = 500_000
MAX_DEPTH = 64
# Parts stay this many times under the limits, so that two fit the platform at once and a retry repeats little.
PARTS_PER_LIMIT = 4
# Kept free for `expect_fingerprint` and the brackets around the groups.
SPARE_BYTES, SPARE_VALUES = 512, 4


class Parts:
    """Encodes each group once. One that cannot be sent is refused before any is, since a group is never split."""

    def __init__(self, fields: Mapping[str, object], groups: Sequence[Group]) -> None:
        self._fields = b"".join(
            b'"%s":%s,' % (name.encode(), encode(value, name)) for name, value in fields.items() if value is not None
        )
        self._room_bytes = max(1, MAX_BYTES - SPARE_BYTES - len(self._fields))
        self._room_values = max(1, MAX_VALUES - SPARE_VALUES - shape_of(self._fields).values)
        self._groups = [encode(group, f"groups[{index}]") for index, group in enumerate(groups)]
        self._shares = [self._share_of_request(index, group) for index, group in enumerate(groups)]

    def split(self, indices: Iterable[int]) -> list[list[int]]:
        parts: list[list[int]] = []
        filled = 0.0
        for index in indices:
            if not parts or filled + self._shares[index] > 1 / PARTS_PER_LIMIT:
                parts.append([])
                filled = 0
            parts[-1].append(index)
            filled += self._shares[index]
        return parts

    def body(self, part: Sequence[int], fingerprint: str | None) -> bytes:
        groups = b",".join(self._groups[index] for index in part)
        expected = encode(fingerprint, "expect_fingerprint")
        return b'{%s"expect_fingerprint":%s,"groups":[%s]}' % (self._fields, expected, groups)

    def _share_of_request(self, index: int, group: Group) -> float:
        param = f"groups[{index}]"
        completions = group.get("completions") if isinstance(group, Mapping) else None
        if not isinstance(completions, Sized):
            raise RewardlineError("invalid_request", f"{param}: expected a dict with a list of completions.", param)
        shape = shape_of(self._groups[index])
        shares = {
            f"{MAX_BYTES // 2**20} MiB": (len(self._groups[index]) + 1) / self._room_bytes,
            f"{MAX_COMPLETIONS:,} completions": len(completions) / MAX_COMPLETIONS,
            f"{MAX_VALUES:,} JSON values": shape.values / self._room_values,
        }
        passed = [limit for limit, share in shares.items() if share > 1]
        # The request's object and its list of groups are two more levels.
        if shape.depth + 2 > MAX_DEPTH:
            passed.append(f"{MAX_DEPTH} levels of JSON")
        if passed:
            message = f"{param}: The group is over the limit of {passed[0]}. Make it smaller, or several groups."
            raise OverLimitError("limit_exceeded", message, param)
        return max(shares.values())
