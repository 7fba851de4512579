"""Reads what the cells use from /proc, which they cannot see themselves."""

from __future__ import annotations

import contextlib
import os
from typing import NamedTuple

TICK_MS = 1000 / os.sysconf("SC_CLK_TCK")
PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
# Places in /proc/PID/stat, counted from after the name.
STATE, PARENT, TIMES, THREADS, RESIDENT = 0, 1, slice(11, 15), 17, 21


class Usage(NamedTuple):
    cpu_ms: float
    resident_bytes: int
    # No thread runs, or waits for a core or a disk. A cell that was stopped from outside is not asleep either.
    is_asleep: bool


class Meter:
    def __init__(self) -> None:
        self._proc = os.open("/proc", os.O_RDONLY)
        self._own_pid = os.readlink("/proc/self").encode()
        self._outsiders = set(os.listdir(self._proc))

    def usage(self) -> Usage:
        ticks, pages, is_asleep = 0, 0, True
        for pid in set(os.listdir(self._proc)) - self._outsiders:
            # A process can end while it is being read.
            with contextlib.suppress(OSError, IndexError):
                fields = self._stat(pid)
                ticks += sum(map(int, fields[TIMES]))
                threads = self._threads(pid) if int(fields[THREADS]) > 1 else [fields]
                pages += max((int(thread[RESIDENT]) for thread in threads), default=0)
                awake = b"RDT" if fields[PARENT] == self._own_pid else b"RD"
                is_asleep = is_asleep and not any(thread[STATE] in awake for thread in threads)
        return Usage(ticks * TICK_MS, pages * PAGE_BYTES, is_asleep)

    def _threads(self, pid: str) -> list[list[bytes]]:
        folder = os.open(f"{pid}/task", os.O_RDONLY, dir_fd=self._proc)
        try:
            return [self._stat(f"{pid}/task/{thread}") for thread in os.listdir(folder)]
        finally:
            os.close(folder)

    def _stat(self, path: str) -> list[bytes]:
        with open(os.open(f"{path}/stat", os.O_RDONLY, dir_fd=self._proc), "rb", buffering=0) as file:
            return file.read(4096).rpartition(b")")[2].split()
