"""Runs a program on standard input and output."""

from __future__ import annotations

import atexit
import builtins
import contextlib
import gc
import resource
import sys
import threading
import traceback
from types import ModuleType
from typing import Any

from .stub import compiled

SOURCE = 3
STREAMS = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}


def new_module(name: str) -> dict[str, Any]:
    """Also opens the standard streams again, which were the supervisor's."""
    for stream, descriptor, mode in [("stdin", 0, "r"), ("stdout", 1, "w"), ("stderr", 2, "w")]:
        file = open(descriptor, mode, encoding="utf-8", errors="surrogateescape", closefd=False)  # noqa: SIM115
        setattr(sys, stream, file)
        setattr(sys, f"__{stream}__", file)
    sys.modules[name] = ModuleType(name)
    sys.modules[name].__file__ = "/tmp/solution.py"
    # A thread's stack counts as memory even untouched, and contest code asks for far more than it uses.
    stack_size, most = threading.stack_size, resource.getrlimit(resource.RLIMIT_DATA)[0] // 4
    vars(threading)["stack_size"] = lambda size=0: stack_size(min(size, most))
    return vars(sys.modules[name])


def open_streams_by_name() -> None:
    """Those names are links into /proc, which a cell does not have."""
    plain_open: Any = builtins.open

    def open_(file: Any, *arguments: Any, **keywords: Any) -> Any:
        if isinstance(file, str) and file in STREAMS:
            return plain_open(STREAMS[file], *arguments, **keywords, closefd=False)
        return plain_open(file, *arguments, **keywords)

    vars(builtins)["open"] = open_


def run_as_script() -> int:
    """Ends as the interpreter would, short of the slow part: taking every module apart."""
    with open(SOURCE, encoding="utf-8") as file:
        source = file.read()
    namespace, status = new_module("__main__"), 0
    open_streams_by_name()
    try:
        exec(compiled(source, "solution.py"), namespace)
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException:
        traceback.print_exc(limit=-3)
        status = 1
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.__stdout__, sys.stderr):
        with contextlib.suppress(Exception):
            stream and stream.flush()
    # A writer of the program's own is flushed when it is freed.
    namespace.clear()
    gc.collect()
    return status & 0xFF
