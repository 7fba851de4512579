"""Rewrites examples/toy-prm: a very small process reward model that checks sums, trained by TRL's PRMTrainer.

    pip install trl==0.19.1 transformers==4.53.3 datasets==3.6.0
    python scripts/train_toy_prm.py

It takes about a quarter of an hour on one core, and prints its accuracy on newly drawn solutions.
"""

import operator
import random
from typing import Any

import torch
from datasets import Dataset
from tokenizers import Regex, Tokenizer, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, LlamaForTokenClassification, PreTrainedTokenizerFast, set_seed
from trl import PRMConfig, PRMTrainer

FOLDER = "examples/toy-prm"
LARGEST = 50
OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
WORDS = ["<pad>", "<unk>", "\n", "Compute", *"()=.", *OPERATIONS, *map(str, range(LARGEST + 1))]


def solution(error_rate: float = 0.5) -> dict[str, Any]:
    """A chain of operations on a running value. A step is right when its own arithmetic is."""
    value = random.randint(1, random.choice([9, 9, LARGEST]))
    expression, steps, labels = str(value), list[str](), []
    length = random.randint(2, 5)
    while len(steps) < length:
        # Most products are too large to be kept, so they are drawn more often.
        sign, operand = random.choice("+--*****"), random.randint(1, 9)
        right = OPERATIONS[sign](value, operand)
        written = right + random.choice([-1, 1]) * random.randint(1, 10) * (random.random() < error_rate)
        if 0 <= right <= LARGEST and 0 <= written <= LARGEST:
            expression = f"({expression}) * {operand}" if sign == "*" and steps else f"{expression} {sign} {operand}"
            steps.append(f"{value} {sign} {operand} = {written}")
            labels.append(written == right)
            value = written
    return {"prompt": f"Compute {expression}.", "completions": steps, "labels": labels}


def pretrained_body(config: LlamaConfig, tokenizer: Any) -> Any:
    """A language model that knows the sums by heart. From labels alone they take many times longer to learn."""
    model = LlamaForCausalLM(config)
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
    for _ in range(1500):
        solutions = [solution(error_rate=0) for _ in range(48)]
        texts = ["\n".join([each["prompt"], *each["completions"]]) for each in solutions]
        ids = tokenizer(texts, padding=True, return_tensors="pt")["input_ids"]
        results = ids.where(ids.roll(1, dims=1) == WORDS.index("="), -100)
        model(ids, labels=results).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return model.model


def accuracy(prediction: Any) -> dict[str, float]:
    is_step = prediction.label_ids != -100
    return {"accuracy": (prediction.predictions.argmax(-1) == prediction.label_ids)[is_step].mean()}


def main() -> None:
    set_seed(0)
    words = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, unk_token="<unk>"))
    words.pre_tokenizer = pre_tokenizers.Split(Regex(r"\w+|[^\w ]"), "removed", invert=True)
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=words, pad_token="<pad>", unk_token="<unk>", model_input_names=["input_ids", "attention_mask"]
    )
    config = LlamaConfig(
        vocab_size=len(WORDS),
        hidden_size=64,
        intermediate_size=192,
        num_hidden_layers=2,
        num_attention_heads=4,
        max_position_embeddings=128,
        rope_theta=100.0,
        pad_token_id=0,
        tie_word_embeddings=True,
    )
    settings = PRMConfig(
        output_dir=FOLDER,
        logging_dir=FOLDER,
        per_device_train_batch_size=64,
        num_train_epochs=5,
        learning_rate=2e-3,
        warmup_steps=200,
        weight_decay=0.1,
        logging_steps=250,
        save_strategy="no",
        report_to=[],
        disable_tqdm=True,
        bf16=False,
    )
    model = LlamaForTokenClassification(config)
    model.model = pretrained_body(config, tokenizer)
    trainer = PRMTrainer(
        model=model,
        args=settings,
        processing_class=tokenizer,
        train_dataset=Dataset.from_list([solution() for _ in range(80_000)]),
        eval_dataset=Dataset.from_list([solution() for _ in range(1000)]),
        compute_metrics=accuracy,
    )
    trainer.train()
    trainer.evaluate()
    trainer.model.to(torch.float16)
    trainer.save_model()


if __name__ == "__main__":
    main()
