"""Scores groups with transformers: python bench/baseline.py FOLDER THREADS DEVICE

Each line of standard input asks for {method, dtype, groups}, and is answered with {seconds, scores, tokens}.
A token classifier is read as TRL's PRMTrainer trains it, and gives a score for each step.
"""

import json
import sys
import time
from functools import cache
from typing import Any

import torch
import transformers

Rows = list[list[int]]


@cache
def load(folder: str, dtype: str, device: str) -> Any:
    [architecture] = transformers.AutoConfig.from_pretrained(folder).architectures
    return getattr(transformers, architecture).from_pretrained(folder, dtype=getattr(torch, dtype)).to(device).eval()


def padded(model: Any, rows: Rows) -> list[Any]:
    """One batch a group, padded to its longest, as a trainer scores."""
    longest = max(map(len, rows))
    ids = torch.tensor([row + [model.config.pad_token_id] * (longest - len(row)) for row in rows])
    mask = torch.tensor([[1] * len(row) + [0] * (longest - len(row)) for row in rows])
    logits = model(input_ids=ids.to(model.device), attention_mask=mask.to(model.device), use_cache=False).logits
    return [each if each.ndim == 1 else each[: len(row)] for each, row in zip(logits, rows, strict=True)]


def alone(model: Any, rows: Rows) -> list[Any]:
    """A pass for each completion, as model cards show."""
    return [model(input_ids=torch.tensor([row], device=model.device), use_cache=False).logits[0] for row in rows]


def reused(model: Any, rows: Rows) -> list[Any]:
    """The prompt once, then each completion on its keys and values, with no padding."""
    shared = next(index for index, column in enumerate(zip(*rows, strict=False)) if len(set(column)) > 1)
    past = model.model(input_ids=torch.tensor([rows[0][:shared]], device=model.device), use_cache=True).cache
    logits = []
    for row in rows:
        logits.append(model(input_ids=torch.tensor([row[shared:]], device=model.device), cache=past).logits[0])
        past.crop(shared - len(row))
    return logits


def score_chats(tokenizer: Any, group: dict[str, Any], run: Any) -> tuple[list[float], Rows]:
    prompt = {"role": "user", "content": group["prompt"]}
    chats = [[prompt, {"role": "assistant", "content": text}] for text in group["completions"]]
    rows: Rows = tokenizer.apply_chat_template(chats, return_dict=False)
    return [float(logits[0]) for logits in run(rows)], rows


def score_steps(tokenizer: Any, group: dict[str, Any], run: Any) -> tuple[list[float], Rows]:
    prompt, separator = tokenizer([group["prompt"], "\n"], add_special_tokens=False)["input_ids"]
    rows, ends = [], []
    for completion in group["completions"]:
        row, lengths = list(prompt), []
        for step in tokenizer(completion["steps"], add_special_tokens=False)["input_ids"]:
            row += step + separator
            lengths.append(len(row))
        rows.append(row)
        # From the end, since reusing the prompt leaves its logits out.
        ends.append([length - 1 - len(row) for length in lengths])
    scores = [logits[end].float().softmax(-1)[:, 1].tolist() for logits, end in zip(run(rows), ends, strict=True)]
    return [score for solution in scores for score in solution], rows


def answer(folder: str, device: str, tokenizer: Any, asked: dict[str, Any]) -> dict[str, Any]:
    model = load(folder, asked["dtype"], device)
    method = {"padded": padded, "alone": alone, "reused": reused}[asked["method"]]
    score = score_steps if type(model).__name__.endswith("TokenClassification") else score_chats
    started = time.perf_counter()
    with torch.inference_mode():
        scored = [score(tokenizer, group, lambda rows: method(model, rows)) for group in asked["groups"]]
    return {
        "seconds": time.perf_counter() - started,
        "scores": [each for scores, _ in scored for each in scores],
        "tokens": sum(len(row) for _, rows in scored for row in rows),
    }


def main(folder: str, threads: int, device: str) -> None:
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(threads)
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(folder)
    for line in sys.stdin:
        print(json.dumps(answer(folder, device, tokenizer, json.loads(line))), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
