"""Times Math-Verify's parse and verify, in a process for each core. Reads and prints JSON."""

import json
import multiprocessing
import sys
import time
from multiprocessing.sharedctypes import Synchronized
from multiprocessing.synchronize import Barrier

from math_verify import parse, verify  # type: ignore[import-not-found, import-untyped, unused-ignore]

Group = tuple[str, list[str]]
Timed = tuple[float, float, int]

# These compile its patterns and fill its parser's tables, which a long-lived process has long since done.
WARM_UP: list[Group] = [
    ("\\frac{1}{7}", ["So $\\boxed{\\frac{2}{14}}$.", "A: 1,001"]),
    ("(q+1)^2", ["\\boxed{q^2+2q+1}", "\\boxed{\\sqrt{q} \\text{ cm}}", "\\boxed{(1, \\pi]}"]),
]


def count_accepted(group: Group) -> int:
    reference, completions = group
    gold = parse(reference if "$" in reference.replace("\\$", "") else f"${reference}$")
    return sum(bool(verify(gold, parse(text))) for text in completions)


def work(groups: list[Group], taken: "Synchronized[int]", ready: Barrier, done: "multiprocessing.Queue[Timed]") -> None:
    for group in WARM_UP:
        count_accepted(group)
    ready.wait()
    started, accepted = time.monotonic(), 0
    while True:
        with taken.get_lock():
            index = taken.value
            taken.value += 1
        if index >= len(groups):
            break
        accepted += count_accepted(groups[index])
    done.put((started, time.monotonic(), accepted))


def main() -> None:
    job = json.load(sys.stdin)
    done: multiprocessing.Queue[Timed] = multiprocessing.Queue()
    shared = (job["groups"], multiprocessing.Value("i", 0), multiprocessing.Barrier(job["processes"]), done)
    processes = [multiprocessing.Process(target=work, args=shared) for _ in range(job["processes"])]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    if any(process.exitcode for process in processes):
        sys.exit("A process of Math-Verify failed.")
    starts, ends, accepted = zip(*(done.get() for _ in processes), strict=True)
    json.dump({"seconds": max(ends) - min(starts), "accepted": sum(accepted)}, sys.stdout)


if __name__ == "__main__":
    main()
