"""Trains a small chat model with TRL's GRPOTrainer, on rewards from Rewardline. See docs/trainers/trl.md.

The model is asked for the first word of a list, and is rewarded for giving that word and little else.
"""

import argparse
import os
import random
import statistics
import tempfile

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM
from trl import GRPOConfig, GRPOTrainer

from rewardline import reward_func

WORDS = ["apple", "river", "stone", "cloud", "tiger", "piano", "bread", "chair", "green", "house", "lemon", "train"]
MAX_TOKENS = 8
TRAINED_LAYERS = 6

# Brevity counts only for a right answer, so saying nothing earns nothing.
SCORER = {
    "type": "recipe",
    "components": {"overlap": {"type": "text", "match": "f1"}, "exact": "text"},
    "formula": "overlap > 0 ? overlap + exact + 0.5 * (1 - tokens / params.max_tokens) : 0",
    "params": {"max_tokens": MAX_TOKENS},
}


def questions(seed: int) -> Dataset:
    rng = random.Random(seed)
    lists = [rng.sample(WORDS, 3) for _ in range(512)]
    system = {"role": "system", "content": "Be brief."}
    return Dataset.from_list(
        [
            {
                "prompt": [system, {"role": "user", "content": f"Which word is first: {', '.join(words)}?"}],
                "answer": words[0],
            }
            for words in lists
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)

    # Training only the last layers saves most of the backward pass, which matters on a CPU.
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32).requires_grad_(False)
    model.model.layers[-TRAINED_LAYERS:].requires_grad_(True)

    with tempfile.TemporaryDirectory() as folder:
        trainer = GRPOTrainer(
            model=model,
            reward_funcs=reward_func(SCORER, reference="answer", on_error=0, name="first_word"),
            train_dataset=questions(options.seed),
            args=GRPOConfig(
                output_dir=folder,
                max_steps=options.steps,
                seed=options.seed,
                learning_rate=2e-4,
                lr_scheduler_type="constant",
                num_generations=8,
                per_device_train_batch_size=8,
                max_completion_length=MAX_TOKENS,
                use_cpu=True,
                bf16=False,
                gradient_checkpointing=False,
                logging_steps=1,
                save_strategy="no",
                report_to="none",
            ),
        )
        trainer.train()

    steps = [entry for entry in trainer.state.log_history if "reward" in entry]
    for key in ("reward", "rewards/first_word/components/overlap", "completions/mean_length"):
        first, last = (statistics.mean(entry[key] for entry in some) for some in (steps[:5], steps[-5:]))
        print(f"{key}: {first:.3f} over the first five steps, {last:.3f} over the last five")


if __name__ == "__main__":
    main()
