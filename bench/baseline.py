"""Scores groups with transformers: python bench/baseline.py FOLDER THREADS

Each line of standard input asks for {method, dtype, groups}, and is answered with {seconds, scores, tokens}.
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
def load(folder: str, dtype: str) -> Any:
    return transformers.AutoModelForSequenceClassification.from_pretrained(folder, dtype=getattr(torch, dtype)).eval()


def padded(model: Any, rows: Rows) -> list[float]:
    """One batch a group, padded to its longest, as a trainer scores."""
    longest = max(map(len, rows))
    ids = torch.tensor([row + [model.config.pad_token_id] * (longest - len(row)) for row in rows])
    mask = torch.tensor([[1] * len(row) + [0] * (longest - len(row)) for row in rows])
    logits = model(input_ids=ids, attention_mask=mask, use_cache=False).logits
    return [float(logit) for logit in logits[:, 0]]


def reused(model: Any, rows: Rows) -> list[float]:
    """The prompt once, then each completion on its keys and values, with no padding."""
    shared = next(index for index, column in enumerate(zip(*rows, strict=False)) if len(set(column)) > 1)
    past = model.model(input_ids=torch.tensor([rows[0][:shared]]), use_cache=True).cache
    scores = []
    for row in rows:
        scores.append(float(model(input_ids=torch.tensor([row[shared:]]), cache=past).logits[0, 0]))
        past.crop(shared - len(row))
    return scores


def tokenize(tokenizer: Any, group: dict[str, Any]) -> Rows:
    prompt = {"role": "user", "content": group["prompt"]}
    chats = [[prompt, {"role": "assistant", "content": text}] for text in group["completions"]]
    rows: Rows = tokenizer.apply_chat_template(chats, return_dict=False)
    return rows


def main(folder: str, threads: int) -> None:
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(threads)
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(folder)
    for line in sys.stdin:
        asked = json.loads(line)
        model = load(folder, asked["dtype"])
        method = {"padded": padded, "reused": reused}[asked["method"]]
        started = time.perf_counter()
        with torch.inference_mode():
            groups = [tokenize(tokenizer, group) for group in asked["groups"]]
            scores = [score for rows in groups for score in method(model, rows)]
        seconds = time.perf_counter() - started
        tokens = sum(len(row) for rows in groups for row in rows)
        print(json.dumps({"seconds": seconds, "scores": scores, "tokens": tokens}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
