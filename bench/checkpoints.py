"""Writes a benchmark checkpoint: python bench/checkpoints.py SHAPE FOLDER"""

import sys
from pathlib import Path
from typing import Any

import torch
import transformers

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
# SmolLM2's own template adds a system prompt, which every prompt would then share.
CHATML = "{% for m in messages %}{{ '<|im_start|>' + m.role + '\\n' + m.content + '<|im_end|>\\n' }}{% endfor %}"


def smollm2() -> Any:
    """The published weights under a seeded head."""
    return transformers.LlamaForSequenceClassification.from_pretrained(SMOLLM2, num_labels=1)


def smollm2_prm() -> Any:
    """The same, as the token classifier that TRL's PRMTrainer starts from."""
    return transformers.LlamaForTokenClassification.from_pretrained(SMOLLM2, num_labels=2)


def qwen3() -> Any:
    """Seeded random weights in the shape of Qwen3-0.6B, and so of Skywork-Reward-V2-Qwen3-0.6B."""
    config = transformers.Qwen3Config(
        vocab_size=151_936,
        hidden_size=1024,
        intermediate_size=3072,
        num_hidden_layers=28,
        num_attention_heads=16,
        num_key_value_heads=8,
        head_dim=128,
        max_position_embeddings=40_960,
        num_labels=1,
    )
    return transformers.Qwen3ForSequenceClassification(config)


def main(shape: str, folder: Path) -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(SMOLLM2)
    tokenizer.chat_template = CHATML
    tokenizer.bos_token = None
    model = {"135m": smollm2, "135m-prm": smollm2_prm, "0.6b": qwen3}[shape]()
    model.config.pad_token_id = tokenizer.pad_token_id
    partial = folder.with_name(f"{folder.name}.partial")
    model.to(torch.bfloat16).save_pretrained(partial)
    tokenizer.save_pretrained(partial)
    partial.rename(folder)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
