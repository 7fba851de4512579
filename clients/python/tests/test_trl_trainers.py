"""Real processes, joined by gloo."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

# Only the first process has a group's first row, so the second learns of the failure from it.
FAILING_PROCESS = """
import sys, pathlib, torch.distributed, rewardline
torch.distributed.init_process_group("gloo")
function = rewardline.reward_func({"type": "recipe", "formula": "group_mean(characters) + params.absent"})
try:
    function(prompts=["p"], completions=["a"])
except rewardline.RewardlineError as error:
    pathlib.Path(sys.argv[1], str(torch.distributed.get_rank())).write_text(error.code)
torch.distributed.destroy_process_group()
"""


def run_two_processes(*arguments: object) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    shared = {**os.environ, "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2"}
    if sys.platform == "linux":
        shared["GLOO_SOCKET_IFNAME"] = "lo"
    command = [sys.executable, *map(str, arguments)]
    processes = [subprocess.Popen(command, env={**shared, "RANK": rank, "LOCAL_RANK": rank}) for rank in "01"]
    try:
        assert [process.wait(600) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()


@pytest.mark.skipif(not find_spec("trl"), reason="needs trl")
@pytest.mark.parametrize("kind", ["GRPO", "RLOO"])
def test_a_trainer_whose_groups_are_split_between_processes(kind: str, tmp_path: Path) -> None:
    run_two_processes(Path(__file__).with_name("trainer_process.py"), kind, tmp_path)
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in "01")
    for step in range(2):
        lengths = [len(text) for report in (first, second) for text in report["steps"][step]["completions"]]
        totals = [sum(lengths[start : start + 4]) for start in (0, 4, 8) for _ in range(4)]
        above_mean = [length - total / 4 + 100 * step for length, total in zip(lengths, totals)]
        plain, awaited, total, field = map(list, zip(*first["steps"][step]["rewards"]))
        assert len(set(lengths)) > 1
        assert plain == awaited == above_mean
        assert total == totals
        assert sorted(field) == [-1] * 4 + [1] * 4 + [2] * 4
        assert first["logs"][step]["rewards/field/substituted"] == 4
        assert first["logs"][step]["rewards/awaited/mean"] == pytest.approx(100 * step)


@pytest.mark.skipif(not find_spec("torch"), reason="needs torch")
def test_a_failed_request_reaches_every_process(tmp_path: Path) -> None:
    run_two_processes("-c", FAILING_PROCESS, tmp_path)
    assert [(tmp_path / rank).read_text() for rank in "01"] == ["invalid_request"] * 2
