"""A filter on system calls. Namespaces are the boundary; this shuts ways around the limits, and much kernel code."""

from __future__ import annotations

import ctypes
import errno
import os
import resource
import struct

from .kernel import CLONE_NEWUSER, PR_SET_SECCOMP, call

MACHINES = ["x86_64", "aarch64"]
AUDIT_ARCH = (0xC000003E, 0xC00000B7)
CLONE, CLONE3 = (56, 220), 435
REFUSED = {
    # New privileges.
    "unshare": (272, 97),
    "setns": (308, 268),
    "mount": (165, 40),
    # Memory or state that no limit counts, or that would outlive the run.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    "mq_open": (240, 180),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    # Waiting for a core is not charged, so a program must not be able to arrange it.
    "setpriority": (141, 140),
    "sched_setscheduler": (144, 119),
    "sched_setattr": (314, 274),
    # Large parts of the kernel that no exercise needs.
    "ptrace": (101, 117),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "io_uring_setup": (425, 425),
    "socket": (41, 198),
}
SETRLIMIT, PRLIMIT = (160, 164), (302, 261)
FIRST_X32_CALL = 0x40000000

LOAD, IF_EQUAL, IF_AT_LEAST, IF_ANY_BIT, RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
NUMBER, ARCHITECTURE, FIRST_ARGUMENT = 0, 4, 16
ALLOW, FAIL_WITH, MODE_FILTER = 0x7FFF0000, 0x50000, 2


def restrict() -> None:
    machine = MACHINES.index(os.uname().machine)
    refuse = (RETURN, 0, 0, FAIL_WITH | errno.EPERM)
    steps = [(LOAD, 0, 0, ARCHITECTURE), (IF_EQUAL, 1, 0, AUDIT_ARCH[machine]), refuse]
    steps += [(LOAD, 0, 0, NUMBER), (IF_AT_LEAST, 0, 1, FIRST_X32_CALL), refuse]
    for numbers in REFUSED.values():
        steps += [(IF_EQUAL, 0, 1, numbers[machine]), refuse]
    # A filter cannot read clone3's flags. Told that it does not exist, libc uses clone.
    steps += [(IF_EQUAL, 0, 1, CLONE3), (RETURN, 0, 0, FAIL_WITH | errno.ENOSYS)]
    steps += [(IF_EQUAL, 0, 3, CLONE[machine]), (LOAD, 0, 0, FIRST_ARGUMENT), (IF_ANY_BIT, 0, 1, CLONE_NEWUSER), refuse]
    # Setting a limit on CPU time does nothing, since the kernel's SIGKILL would pass for one from outside.
    is_time = [
        (IF_EQUAL, 1, 0, resource.RLIMIT_CPU),
        (IF_EQUAL, 0, 1, resource.RLIMIT_RTTIME),
        (RETURN, 0, 0, FAIL_WITH),
    ]
    steps += [(LOAD, 0, 0, NUMBER), (IF_EQUAL, 0, 4, SETRLIMIT[machine]), (LOAD, 0, 0, FIRST_ARGUMENT), *is_time]
    steps += [(LOAD, 0, 0, NUMBER), (IF_EQUAL, 0, 8, PRLIMIT[machine])]
    # A call with a null pointer to the new limit only reads.
    steps += [
        (LOAD, 0, 0, FIRST_ARGUMENT + 16),
        (IF_EQUAL, 0, 2, 0),
        (LOAD, 0, 0, FIRST_ARGUMENT + 20),
        (IF_EQUAL, 4, 0, 0),
    ]
    steps += [(LOAD, 0, 0, FIRST_ARGUMENT + 8), *is_time]
    steps += [(RETURN, 0, 0, ALLOW)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    call("prctl", PR_SET_SECCOMP, MODE_FILTER, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0)
