"""Scores groups with llama.cpp: python bench/llama-cpp/score.py FOLDER THREADS

Each line of standard input asks for {dtype, flash, groups}, and is answered with {seconds, scores, tokens}.
"""

import json
import os
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any

import llama_cpp
import transformers
from gguf_file import write_gguf


@cache
def load(folder: Path, dtype: str, flash: bool, threads: int) -> Any:
    file = folder.with_name(f"{folder.name}.{dtype}.gguf")
    if not file.exists():
        partial = file.with_suffix(".partial")
        write_gguf(folder, dtype, partial)
        partial.rename(file)
    return llama_cpp.Llama(
        str(file), n_ctx=1024, n_threads=threads, n_threads_batch=threads, flash_attn=flash, verbose=False
    )


def reused(model: Any, rows: list[list[int]]) -> list[float]:
    """The prompt once, then each completion on its keys and values."""
    shared = len(os.path.commonprefix(rows))
    model.reset()
    model.eval(rows[0][:shared])
    scores = []
    for row in rows:
        model.n_tokens = shared
        model.eval(row[shared:])
        scores.append(llama_cpp.llama_get_logits_ith(model.ctx, -1)[0])
    return scores


def answer(model: Any, tokenizer: Any, groups: list[dict[str, Any]]) -> dict[str, Any]:
    started = time.perf_counter()
    scores, tokens = [], 0
    for group in groups:
        prompt = {"role": "user", "content": group["prompt"]}
        chats = [[prompt, {"role": "assistant", "content": text}] for text in group["completions"]]
        rows = tokenizer.apply_chat_template(chats, return_dict=False)
        scores += reused(model, rows)
        tokens += sum(map(len, rows))
    return {"seconds": time.perf_counter() - started, "scores": scores, "tokens": tokens}


def main(folder: Path, threads: int) -> None:
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(folder)
    for line in sys.stdin:
        asked = json.loads(line)
        model = load(folder, asked["dtype"], asked["flash"], threads)
        print(json.dumps(answer(model, tokenizer, asked["groups"])), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
