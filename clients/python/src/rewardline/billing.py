"""The calls about money. They do no I/O."""

from __future__ import annotations

import datetime
from collections.abc import Mapping, Sequence
from typing import Any, cast

from rewardline.calls import Call, Request, get
from rewardline.parts import Parts
from rewardline.scoring import summed
from rewardline.wire import Balance, Counts, Estimate, Group, PriceList, Scorer, UsageReport


def estimate(scorer: Scorer, groups: Sequence[Group], params: Mapping[str, Any] | None) -> Call[Estimate]:
    """Quotes the very requests that scoring would send, since each of them is rounded up."""
    groups = list(groups)
    parts = Parts({"scorer": scorer, "params": params}, groups)
    split = parts.split(range(len(groups))) or [[]]
    quotes = yield [Request("POST", "/v1/estimate", parts.body(part, None), part) for part in split]
    return Estimate(
        cost_micros=sum(quote["cost_micros"] for quote in quotes),
        max_cost_micros=sum(quote["max_cost_micros"] for quote in quotes),
        usage=cast(Counts, summed([quote["usage"] for quote in quotes])),
    )


def balance() -> Call[Balance]:
    return get("/v1/balance")


def prices() -> Call[PriceList]:
    return get("/v1/prices")


def usage(
    first_day: datetime.date | str | None, last_day: datetime.date | str | None, by: Sequence[str] | None
) -> Call[UsageReport]:
    given = {"from": first_day, "to": last_day, "by": by if by is None or isinstance(by, str) else ",".join(by)}
    return get("/v1/usage", **given)
