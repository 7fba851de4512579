"""Writes a benchmark checkpoint for llama.cpp, whose own converter refuses a classifier."""

import json
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (teaches NumPy the checkpoint's bfloat16)
import numpy as np
from safetensors.numpy import load_file


def describe(writer: Any, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(config["head_dim"])
    writer.add_value_length(config["head_dim"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_parameters"]["rope_theta"])
    # It is given token ids, so the vocabulary only has to be there.
    spellings = {index: token for token, index in tokenizer["vocab"].items()}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([spellings.get(index, f"[{index}]") for index in range(config["vocab_size"])])
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["merges"]])


def write_gguf(folder: Path, type_name: str, file: Path) -> None:
    """The reward head becomes the first row of a language model's head, so a score is the logit of token 0."""
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(file, config["model_type"])
    describe(writer, config, json.loads((folder / "tokenizer.json").read_text())["model"])
    tensors = load_file(folder / "model.safetensors")
    tensors["lm_head.weight"] = np.pad(tensors.pop("score.weight"), [(0, config["vocab_size"] - 1), (0, 0)])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[config["model_type"].upper()], config["num_hidden_layers"])
    for name, tensor in tensors.items():
        values = tensor.astype(np.float32)
        if config["model_type"] == "llama" and name.endswith(("q_proj.weight", "k_proj.weight")):
            # Its Llama rotates neighbouring features, where transformers pairs the two halves of a head.
            halves = values.reshape(-1, 2, config["head_dim"] // 2, config["hidden_size"])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        stored = gguf.GGMLQuantizationType[type_name if values.ndim == 2 else "F32"]
        renamed = names.get_name(name, try_suffixes=[".weight"])
        writer.add_tensor(renamed, gguf.quantize(values, stored), raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
