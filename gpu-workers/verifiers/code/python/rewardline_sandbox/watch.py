"""Holds one run to its limits. Time counts while it computes or sleeps, and not while it waits for a core."""

from __future__ import annotations

import os
import select
import signal
import time
from typing import Any

from . import kernel
from .cells import MIB, Limits
from .judge import PROGRAM_GONE
from .meter import Meter

POLL_S = 0.01
# Much of the tests' time goes on our own copying. Some must count, since a result can keep them busy for ever.
TESTS_SHARE = 0.25
# A run that takes this much longer than it was charged says nothing about its program.
STARVED_FACTOR, STARVED_MS = 30, 30_000


def watch(
    meter: Meter, leaders: list[int], limits: Limits, has_tests: bool, printed: list[int], progress: int
) -> dict[str, Any]:
    """Waits for the first cell. `timeout_ms` starts again each time that `progress` grows."""
    started_at = polled_at = time.monotonic()
    charged_ms = lap_start_ms = cpu_ms = 0.0
    progress_bytes = 0
    exits: dict[int, int] = {}
    reaped_ms: list[float] = []
    overrun = None
    most_bytes = (limits.memory_mb * len(leaders) + 64) * MIB

    def has_printed_too_much() -> bool:
        return sum(os.fstat(descriptor).st_size for descriptor in printed) > limits.max_output_bytes

    def reap(pid: int) -> int:
        _, status, spent = os.wait4(pid, 0)
        share = TESTS_SHARE if has_tests and pid == leaders[0] else 1
        reaped_ms.append(1000 * share * (spent.ru_utime + spent.ru_stime))
        return os.waitstatus_to_exitcode(status)

    for pid in leaders:
        handle = kernel.call("syscall", kernel.SYS_PIDFD_OPEN, pid, 0)
        while not overrun and not select.select([handle], [], [], POLL_S)[0]:
            usage, now = meter.usage(), time.monotonic()
            # A late poll has seen only its own moment, so it cannot count all the time since the last as sleep.
            asleep_ms = 1000 * min(now - polled_at, 2 * POLL_S) if usage.is_asleep else 0
            counted_ms = usage.cpu_ms - has_tests * (1 - TESTS_SHARE) * usage.first_cpu_ms
            charged_ms += max(counted_ms - cpu_ms, asleep_ms)
            cpu_ms, polled_at = counted_ms, now
            if os.fstat(progress).st_size != progress_bytes:
                progress_bytes, lap_start_ms = os.fstat(progress).st_size, charged_ms
            if has_printed_too_much():
                overrun = "output_limit"
            elif usage.resident_bytes > most_bytes and meter.usage(is_exact=True).resident_bytes > most_bytes:
                overrun = "memory"
            elif charged_ms - lap_start_ms > limits.timeout_ms or charged_ms > limits.total_timeout_ms:
                overrun = "timeout"
            elif 1000 * (now - started_at) > STARVED_FACTOR * charged_ms + STARVED_MS:
                overrun = "starved"
        os.close(handle)
        if overrun:
            break
        exits[pid] = reap(pid)
        # How the program ended matters only if the tests found it gone.
        if exits[pid] != PROGRAM_GONE:
            break

    wall_ms = 1000 * (time.monotonic() - started_at)
    for pid in set(leaders) - set(exits):
        os.kill(pid, signal.SIGKILL)
        reap(pid)
    return {
        "overrun": overrun or ("output_limit" if has_printed_too_much() else None),
        # The first process of a namespace cannot be sent SIGKILL from within, so that one came from outside.
        "was_killed": -signal.SIGKILL in exits.values(),
        "exits": list(exits.values()),
        # Runs that are too short to be polled must still add up.
        "charged_ms": max(charged_ms, 1),
        # With what came after the last poll. For a short run that is mostly its start, which no limit should count.
        "used_ms": charged_ms + max(0, sum(reaped_ms) - cpu_ms),
        "wall_ms": wall_ms,
    }
