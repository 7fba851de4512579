"""Calls the platform with a trainer's own client code. Reads a job as JSON, and prints what the client returned."""

import asyncio
import importlib.util
import json
import sys
import sysconfig
from array import array
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import AsyncMock, MagicMock

Job = dict[str, Any]

NOT_LOADED = {"openrlhf", "verl", "numpy", "ray", "omegaconf", "tensordict", "sglang"}


class StandIns(MetaPathFinder, Loader):
    """A client's module imports the rest of its trainer, which needs GPUs and takes no part in the call."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name.split(".")[0] in NOT_LOADED else None

    def create_module(self, spec: ModuleSpec) -> Any:
        return MagicMock(EngineBase=object)

    def exec_module(self, module: Any) -> None:
        pass


def load(name: str) -> Any:
    sys.meta_path.insert(0, StandIns())
    path = Path(sysconfig.get_path("purelib"), *name.split(".")).with_suffix(".py")
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class CharacterTokenizer:
    def __call__(self, text: str, **_: Any) -> Job:
        return {"input_ids": [array("I", map(ord, text))]}

    def decode(self, ids: list[int], **_: Any) -> str:
        return "".join(map(chr, ids))


async def openrlhf(job: Job) -> list[Job]:
    executor = load("openrlhf.utils.agent").SingleTurnAgentExecutor(job["url"].split(","))

    async def roll_out(sample: Job) -> Job:
        generated = SimpleNamespace(token_ids=list(map(ord, sample["response"])), finish_reason="stop")
        engine = SimpleNamespace(generate=AsyncMock(return_value=SimpleNamespace(outputs=[generated])))
        sampling = SimpleNamespace(max_tokens=0, logprobs=None)
        output = await executor.execute(
            sample["prompt"], sample["label"], sampling, job["prompt_limit"], CharacterTokenizer(), engine
        )
        types = [type(reward).__name__ for reward in output["reward"] or []]
        return {name: output[name] for name in ["reward", "scores", "extra_logs"]} | {"types": types}

    return await asyncio.gather(*map(roll_out, job["samples"]))


async def verl_vllm(job: Job) -> Any:
    worker = object.__new__(load("verl.experimental.reward_loop.reward_loop").RewardLoopWorker)
    worker.reward_router_address = job["address"]
    worker.config = MagicMock()
    worker.config.reward.reward_model.rollout.name = "vllm"
    worker.config.reward.reward_model.model_path = job["model"]
    worker._preprocess_reward_inputs = AsyncMock(return_value=job["text"])
    return await worker.compute_score_disrm(None)


async def verl_sglang(job: Job) -> Any:
    adapter = object.__new__(load("verl.workers.rollout.sglang_rollout.http_server_engine").AsyncHttpServerAdapter)
    host, port = job["address"].rsplit(":", 1)
    adapter.server_args = SimpleNamespace(host=host, port=port)
    vars(adapter).update(timeout=60, max_attempts=1, max_connections=4)
    return [await adapter.reward_score(prompt=job["text"]), await adapter.reward_score(input_ids=job["ids"])]


if __name__ == "__main__":
    client = {"openrlhf": openrlhf, "verl_vllm": verl_vllm, "verl_sglang": verl_sglang}[sys.argv[1]]
    print(json.dumps(asyncio.run(client(json.load(sys.stdin)))))
