"""One of two processes that train a tiny model with TRL. It writes what its reward functions gave, and its logs."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import torch
import trl
from datasets import Dataset
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

from rewardline import async_reward_func, reward_func
from samples import CHECKPOINT

# Twelve rows are six on each process, so the second group of four is split between them.
GROUPS, GROUP_SIZE = 3, 4
ABOVE_MEAN = {"type": "recipe", "formula": "characters - group_mean(characters) + 100 * params.step"}
GROUP_TOTAL = {"type": "recipe", "formula": "group_sum(characters)"}


def main(kind: str, folder: Path) -> None:
    tokenizer = AutoTokenizer.from_pretrained(CHECKPOINT)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    steps = []

    class Trainer(getattr(trl, f"{kind}Trainer")):
        def _calculate_rewards(self, inputs: Any, prompts: Any, completions: Any, *rest: Any) -> torch.Tensor:
            rewards = super()._calculate_rewards(inputs, prompts, completions, *rest)
            steps.append({"completions": completions, "rewards": rewards.tolist()})
            return rewards

    trainer = Trainer(
        model=LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), **sizes)),
        processing_class=tokenizer,
        reward_funcs=[
            reward_func(ABOVE_MEAN, name="plain"),
            async_reward_func(ABOVE_MEAN, name="awaited"),
            async_reward_func(GROUP_TOTAL, name="total"),
            reward_func({"type": "field", "path": "x"}, metadata="x", on_error=-1),
        ],
        # Every group has the same prompt, so only the trainer's group size tells them apart.
        train_dataset=Dataset.from_list([{"prompt": "Say something.", "x": x} for x in (None, 1.0, 2.0)]),
        args=getattr(trl, f"{kind}Config")(
            output_dir=str(folder),
            max_steps=2,
            num_generations=GROUP_SIZE,
            per_device_train_batch_size=GROUPS * GROUP_SIZE // 2,
            max_completion_length=6,
            beta=0.0,
            use_cpu=True,
            ddp_backend="gloo",
            bf16=False,
            gradient_checkpointing=False,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
        ),
    )
    trainer.train()
    report = {"steps": steps, "logs": trainer.state.log_history[:2]}
    (folder / f"{torch.distributed.get_rank()}.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
