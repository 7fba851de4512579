"""The supervisor. It stays up, and forks a cell for each run, which is many times faster than a new interpreter.

Jobs and their output pass through it in memory files that it never reads, so a cell inherits nothing of an earlier
run, and a program nothing of its tests. A frame is a length, a JSON header, then parts of the sizes that this gives.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import json
import mmap
import multiprocessing.context
import os
import socket
import struct
from typing import Any

from . import judge, kernel, program, script
from .cells import Cells, Limits
from .watch import watch

# What most programs import.
PRELOADED = "bisect copy dataclasses functools heapq itertools math operator re statistics string typing"
ERROR_TAIL_BYTES = 2048
LENGTH = struct.Struct("<I")


def fill(buffer: Any) -> None:
    with memoryview(buffer) as view:
        filled = 0
        while filled < len(view):
            count = os.readv(0, [view[filled:]])
            if count == 0:
                os._exit(0)
            filled += count


def read_header() -> Any:
    length = bytearray(LENGTH.size)
    fill(length)
    header = bytearray(LENGTH.unpack(length)[0])
    fill(header)
    return json.loads(header)


def memory_file(files: contextlib.ExitStack, received_bytes: int = 0) -> int:
    descriptor = kernel.call("memfd_create", b"file", 0)
    files.callback(os.close, descriptor)
    if received_bytes:
        os.ftruncate(descriptor, received_bytes)
        with mmap.mmap(descriptor, received_bytes) as mapped:
            fill(mapped)
    return descriptor


def send(header: dict[str, Any], parts: list[tuple[int, int, int]]) -> None:
    encoded = json.dumps({**header, "sizes": [end - start for _, start, end in parts]}).encode()
    os.write(1, LENGTH.pack(len(encoded)) + encoded)
    for descriptor, start, end in parts:
        while start < end:
            start += os.sendfile(1, descriptor, start, end - start)


def run(cells: Cells, header: Any, files: contextlib.ExitStack) -> None:
    limits = Limits(**header["limits"])
    job, stdin = (memory_file(files, size) for size in header["sizes"])
    stdout, stderr, report = (memory_file(files) for _ in range(3))
    if header["kind"] == "input":
        leaders = [cells.start(script.run_as_script, [stdin, stdout, stderr, job], limits, beside=0)]
    else:
        ours, theirs = socket.socketpair()
        with ours, theirs, open(os.devnull, "r+b") as null:
            unheard = [null.fileno()] * 3
            # The tests hold the program's results beside their own values.
            roomier = limits._replace(memory_mb=limits.memory_mb + 256)
            leaders = [cells.start(judge.main, [*unheard, ours.fileno(), job, report], roomier, beside=1)]
            if header["kind"] == "assertions":
                leaders.append(cells.start(program.serve, [stdin, stdout, stderr, theirs.fileno()], limits, beside=1))
    ending = watch(cells.meter, leaders, limits, header["kind"] != "input", printed=[stdout, stderr], progress=report)

    shown = stdout if header["kind"] == "input" else report
    shown_bytes = 0 if shown == stdout and ending["overrun"] else os.fstat(shown).st_size
    error_bytes = os.fstat(stderr).st_size
    send(ending, [(shown, 0, shown_bytes), (stderr, max(0, error_bytes - ERROR_TAIL_BYTES), error_bytes)])


def main() -> None:
    for name in PRELOADED.split():
        importlib.import_module(name)
    # From 3.14 the default needs a socket. set_start_method would stop a program from calling it again.
    vars(multiprocessing.context._default_context)["_default_context"] = multiprocessing.get_context("fork")
    cells = Cells()
    # Or each cell's collector would touch, and so copy, all of these objects.
    gc.freeze()
    while True:
        with cells.scratch_folder(), contextlib.ExitStack() as files:
            run(cells, read_header(), files)


main()
