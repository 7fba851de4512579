"""Reads what the cells use from /proc, which they cannot see themselves."""

from __future__ import annotations

import contextlib
import os
from typing import NamedTuple

TICK_MS = 1000 / os.sysconf("SC_CLK_TCK")
PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
# Places in /proc/PID/stat, counted from after the name.
STATE, PARENT, TIMES, THREADS, STARTED, RESIDENT = 0, 1, slice(11, 15), 17, 19, 21


class Usage(NamedTuple):
    cpu_ms: float
    # Of that, the first process of the first cell's.
    first_cpu_ms: float
    resident_bytes: int
    # No thread runs, or waits for a core or a disk. A cell that was stopped from outside is not asleep either.
    is_asleep: bool


class Meter:
    def __init__(self) -> None:
        self._proc = os.open("/proc", os.O_RDONLY)
        self._own_pid = os.readlink("/proc/self").encode()
        self._outsiders = set(os.listdir(self._proc))

    def usage(self, is_exact: bool = False) -> Usage:
        """`is_exact` counts a page that forks share only once, which takes far longer."""
        ticks, pages, is_asleep, leaders = 0, 0, True, []
        for pid in set(os.listdir(self._proc)) - self._outsiders:
            # A process can end while it is being read.
            with contextlib.suppress(OSError, IndexError):
                fields = self._stat(pid)
                ticks += sum(map(int, fields[TIMES]))
                threads = self._threads(pid) if int(fields[THREADS]) > 1 else [fields]
                pages += (is_exact and self._own_pages(pid)) or max(
                    (int(each[RESIDENT]) for each in threads), default=0
                )
                if fields[PARENT] == self._own_pid:
                    leaders.append((int(fields[STARTED]), int(pid), sum(map(int, fields[TIMES]))))
                awake = b"RDT" if fields[PARENT] == self._own_pid else b"RD"
                is_asleep = is_asleep and not any(thread[STATE] in awake for thread in threads)
        return Usage(ticks * TICK_MS, min(leaders, default=(0,))[-1] * TICK_MS, pages * PAGE_BYTES, is_asleep)

    def _own_pages(self, pid: str) -> int:
        with contextlib.suppress(OSError, IndexError):
            return int(self._read(f"{pid}/smaps_rollup").split(b"Pss:")[1].split()[0]) * 1024 // PAGE_BYTES
        return 0

    def _threads(self, pid: str) -> list[list[bytes]]:
        folder = os.open(f"{pid}/task", os.O_RDONLY, dir_fd=self._proc)
        try:
            return [self._stat(f"{pid}/task/{thread}") for thread in os.listdir(folder)]
        finally:
            os.close(folder)

    def _stat(self, path: str) -> list[bytes]:
        return self._read(f"{path}/stat").rpartition(b")")[2].split()

    def _read(self, path: str) -> bytes:
        with open(os.open(path, os.O_RDONLY, dir_fd=self._proc), "rb", buffering=0) as file:
            return file.read(4096)
