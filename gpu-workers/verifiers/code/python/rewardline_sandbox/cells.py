"""A cell is a process with no privilege that is the first of its own PID namespace, so all it starts ends with it."""

from __future__ import annotations

import contextlib
import fcntl
import os
import random
import resource
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import NamedTuple

from . import kernel, seccomp
from .meter import Meter

NOBODY, INNER_ID = 65534, 1000
MIB = 2**20
SCRATCH_MIB = 64
# The supervisor and its parent.
OWN_PROCESSES = 2
MAX_DESCRIPTORS = 256


class Limits(NamedTuple):
    timeout_ms: float
    total_timeout_ms: float
    memory_mb: int
    max_processes: int
    max_output_bytes: int


class Cells:
    def __init__(self) -> None:
        """Moves into namespaces of its own, inside bubblewrap's, in which it may mount and make more."""
        # The kernel does not hold root to a limit on processes.
        if os.getuid() == 0:
            os.setgroups([])
            os.setgid(NOBODY)
            os.setuid(NOBODY)
        maps = {"setgroups": "deny", "uid_map": f"{INNER_ID} {os.getuid()} 1", "gid_map": f"{INNER_ID} {os.getgid()} 1"}
        kernel.call("prctl", kernel.PR_SET_DUMPABLE, 1, 0, 0, 0)
        kernel.call("unshare", kernel.CLONE_NEWUSER | kernel.CLONE_NEWNS | kernel.CLONE_NEWPID)
        for name, line in maps.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(line)
        if os.fork():
            os._exit(int(os.wait()[1] != 0))
        self._own_namespace = os.open("/proc/self/ns/pid", os.O_RDONLY)
        self.meter = Meter()
        kernel.call("prctl", kernel.PR_SET_DUMPABLE, 0, 0, 0, 0)
        kernel.mount("none", "/proc", kernel.MS_RDONLY)

    @contextlib.contextmanager
    def scratch_folder(self) -> Iterator[None]:
        """A new /tmp. It is also /dev/shm, where multiprocessing keeps its locks."""
        kernel.mount("none", "/dev/shm", kernel.MS_NOSUID | kernel.MS_NODEV, f"size={SCRATCH_MIB}m,nr_inodes=4096")
        # The interpreter itself may be installed under /tmp.
        for name in os.listdir("/tmp"):
            os.mkdir(f"/dev/shm/{name}")
            kernel.mount(f"/tmp/{name}", f"/dev/shm/{name}", kernel.MS_BIND | kernel.MS_REC)
        kernel.mount("/dev/shm", "/tmp", kernel.MS_BIND | kernel.MS_REC)
        yield
        for folder in (b"/tmp", b"/dev/shm"):
            kernel.call("umount2", folder, kernel.MNT_DETACH)

    def start(self, main: Callable[[], int], descriptors: list[int], limits: Limits, beside: int) -> int:
        """`descriptors` become the cell's 0, 1, 2 and on. `beside` other cells run with it."""
        kernel.call("unshare", kernel.CLONE_NEWPID)
        pid = os.fork()
        if pid:
            kernel.call("setns", self._own_namespace, kernel.CLONE_NEWPID)
            return pid
        try:
            confine(descriptors, limits, beside)
            os._exit(main())
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)


def confine(descriptors: list[int], limits: Limits, beside: int) -> None:
    moved = [fcntl.fcntl(descriptor, fcntl.F_DUPFD, len(descriptors)) for descriptor in descriptors]
    for number, descriptor in enumerate(moved):
        os.dup2(descriptor, number, inheritable=number < 3)
    os.closerange(len(descriptors), MAX_DESCRIPTORS)
    os.setsid()
    os.chdir("/tmp")
    os.nice(5)
    for name, most in [
        (resource.RLIMIT_DATA, limits.memory_mb * MIB),
        (resource.RLIMIT_AS, (limits.memory_mb + 1024) * MIB),
        (resource.RLIMIT_NPROC, limits.max_processes + OWN_PROCESSES + beside),
        (resource.RLIMIT_FSIZE, SCRATCH_MIB * MIB),
        (resource.RLIMIT_NOFILE, MAX_DESCRIPTORS),
        (resource.RLIMIT_CORE, 0),
    ]:
        resource.setrlimit(name, (most, most))
    # Programs that raise their recursion limit expect a stack to match.
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_STACK, (120 * MIB, resource.getrlimit(resource.RLIMIT_STACK)[1]))
    kernel.drop_capabilities()
    # So that the meter can read which pages it shares.
    kernel.call("prctl", kernel.PR_SET_DUMPABLE, 1, 0, 0, 0)
    seccomp.restrict()
    random.seed(0)
    sys.argv = ["solution.py"]
