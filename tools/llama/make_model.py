"""make_model.py OUT: downloads SmolLM2-135M-Instruct (by Hugging Face, Apache-2.0), and writes it as GGUF in Q8_0."""

import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def download(file: str) -> Path:
    return Path(hf_hub_download(MODEL, file))


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(2048)
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer: gguf.GGUFWriter, tokenizer: dict[str, Any]) -> None:
    numbers, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens, special = sorted(numbers, key=numbers.get), {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if it in special else gguf.TokenType.NORMAL for it in tokens])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(1)
    writer.add_eos_token_id(2)
    writer.add_add_bos_token(False)


def tensors(path: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """The tensors of a safetensors file, which are bfloat16. NumPy has no such type, so they are widened here."""
    data = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", data)[0]
    for name, entry in json.loads(data[8:start]).items():
        if "dtype" in entry:
            first, end = entry["data_offsets"]
            halves = np.frombuffer(data[start + first : start + end], np.uint16)
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def add_weights(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    q8_0 = gguf.GGMLQuantizationType.Q8_0
    for name, tensor in tensors(download("model.safetensors")):
        # llama.cpp's rotary embedding pairs neighbouring rows, where the original pairs the halves of a head.
        if "q_proj" in name or "k_proj" in name:
            heads = config["num_attention_heads" if "q_proj" in name else "num_key_value_heads"]
            tensor = tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        new_name = names.get_name(name, try_suffixes=[".weight"]) or sys.exit(f"llama.cpp has no tensor {name}")
        if tensor.ndim == 1:
            writer.add_tensor(new_name, tensor)
        else:
            writer.add_tensor(new_name, gguf.quantize(tensor, q8_0), raw_dtype=q8_0)


def main() -> None:
    writer, config = gguf.GGUFWriter(sys.argv[1], "llama"), json.loads(download("config.json").read_bytes())
    add_shape(writer, config)
    add_tokenizer(writer, json.loads(download("tokenizer.json").read_bytes()))
    add_weights(writer, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


main()
