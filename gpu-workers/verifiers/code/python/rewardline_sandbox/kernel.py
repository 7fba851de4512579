"""The calls into Linux that Python 3.9, or a build for old systems such as conda's, does not have."""

from __future__ import annotations

import ctypes
import os

CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWPID = 0x20000, 0x10000000, 0x20000000
MS_RDONLY, MS_NOSUID, MS_NODEV, MS_BIND, MS_REC = 1, 2, 4, 0x1000, 0x4000
MNT_DETACH = 2
PR_SET_DUMPABLE, PR_SET_SECCOMP = 4, 22
CAPABILITY_VERSION = 0x20080522
SYS_PIDFD_OPEN = 434

LIBC = ctypes.CDLL(None, use_errno=True)


def call(name: str, *arguments: object) -> int:
    """Integers are widened, since some of these functions take any number of arguments."""
    widened = [ctypes.c_ulong(each) if isinstance(each, int) else each for each in arguments]
    returned: int = getattr(LIBC, name)(*widened)
    if returned < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return returned


def mount(source: str, target: str, flags: int, options: str = "") -> None:
    call("mount", os.fsencode(source), os.fsencode(target), b"tmpfs", flags, options.encode())


def drop_capabilities() -> None:
    call("capset", (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)())
