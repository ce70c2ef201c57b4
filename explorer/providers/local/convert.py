"""SmolLM2-style safetensors to an 8-bit GGUF, for hubs and mirrors that serve no GGUF."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import gguf
import numpy as np
from numpy.typing import NDArray

from compaction.context.json_values import Json
from compaction.context.model import ModelError
from explorer.providers.families import SMALL_MODEL_SAMPLING

_STORED_AS = {"BF16": np.uint16, "F16": np.float16, "F32": np.float32}
_Q8 = gguf.GGMLQuantizationType.Q8_0


@dataclass(frozen=True)
class Source:
    repo: str
    config: Json
    tokenizer: Json
    chat_template: str

    @classmethod
    def read(cls, repo: str, *paths: Path) -> Self:
        config, tokenizer, settings = (json.loads(path.read_bytes()) for path in paths)
        steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", ())
        # Another tokenizer or position scheme would load well and then talk nonsense.
        if (
            config.get("model_type") != "llama"
            or config.get("rope_scaling")
            or [step["type"] for step in steps] != ["Digits", "ByteLevel"]
            or not isinstance(settings.get("chat_template"), str)
        ):
            raise ModelError(
                f"{repo} has no GGUF file, and only chat models of SmolLM2's kind can be "
                "converted. Name a repository that holds a GGUF of it.",
                "missing-model",
            )
        return cls(repo, config, tokenizer, settings["chat_template"])


def convert(source: Source, tensors: Path, out: Path, on_step: Callable[[int, int], None]) -> None:
    writer = gguf.GGUFWriter(out, "llama", use_temp_file=False)
    _describe_model(writer, source)
    _describe_tokenizer(writer, source)

    config = source.config
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    index, data = _open_safetensors(tensors)
    for number, (name, entry) in enumerate(index.items()):
        on_step(number, len(index))
        weights = _as_floats(data, entry)
        if count := heads.get(name.split(".")[-2]):
            weights = weights[_rotary_order(len(weights), count)]
        target = names.get_name(name, try_suffixes=(".weight",)) or name
        if weights.ndim == 1:
            writer.add_tensor(target, weights)
        else:
            blocks = [gguf.quantize(rows, _Q8) for rows in np.array_split(weights, 8)]
            writer.add_tensor(target, np.concatenate(blocks), raw_dtype=_Q8)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe_model(writer: gguf.GGUFWriter, source: Source) -> None:
    config = source.config
    writer.add_name(source.repo)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    for add, key in (
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_vocab_size, "vocab_size"),
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
    ):
        add(config[key])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_sampling_temp(SMALL_MODEL_SAMPLING["temperature"])
    writer.add_sampling_penalty_repeat(SMALL_MODEL_SAMPLING["repeat_penalty"])


def _describe_tokenizer(writer: gguf.GGUFWriter, source: Source) -> None:
    model = source.tokenizer["model"]
    added = {token["id"]: token["content"] for token in source.tokenizer["added_tokens"]}
    by_id = {id: token for token, id in model["vocab"].items()} | added
    ids = range(source.config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id.get(id, f"[PAD{id}]") for id in ids])
    kinds = gguf.TokenType
    writer.add_token_types([kinds.CONTROL if id in added else kinds.NORMAL for id in ids])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in model["merges"]])
    writer.add_bos_token_id(source.config["bos_token_id"])
    writer.add_eos_token_id(source.config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(source.chat_template)


def _open_safetensors(path: Path) -> tuple[Json, NDArray[np.uint8]]:
    content = np.memmap(path, np.uint8, "r")
    end = 8 + int.from_bytes(content[:8].tobytes(), "little")
    index = json.loads(content[8:end].tobytes())
    return {name: entry for name, entry in index.items() if name != "__metadata__"}, content[end:]


def _as_floats(data: NDArray[np.uint8], entry: Json) -> NDArray[np.float32]:
    stored = np.asarray(data[slice(*entry["data_offsets"])]).view(_STORED_AS[entry["dtype"]])
    if entry["dtype"] == "BF16":  # The upper half of a 32-bit float.
        stored = np.left_shift(stored, 16, dtype=np.uint32).view(np.float32)
    return stored.astype(np.float32, copy=False).reshape(entry["shape"])


def _rotary_order(rows: int, heads: int) -> list[int]:
    """Row order for llama.cpp, which pairs neighbours where the source pairs i and i + half."""
    size = rows // heads
    return [row - row % size + row % size // 2 + row % 2 * size // 2 for row in range(rows)]
