"""Maps a BERT-shaped safetensors checkpoint onto CTranslate2, so that no model needs torch."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

Weights = Mapping[str, np.ndarray]


def convert_encoder(source: Path, target: Path) -> None:
    """Writes the encoder in `source` to `target` as int8. It takes token ids and gives hidden states."""
    from ctranslate2.specs import common_spec, transformer_spec

    config = json.loads((source / "config.json").read_text())
    weights = load_file(source / "model.safetensors")
    encoder = transformer_spec.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=common_spec.Activation.GELU,
        layernorm_embedding=True,
    )
    _map_encoder(encoder, weights)
    spec = transformer_spec.TransformerEncoderModelSpec(encoder)
    # Callers pass ids, so the vocabulary only has to have the right size.
    spec.register_vocabulary([str(number) for number in range(spec.get_vocabulary_size())])
    spec.config.unk_token = spec.config.bos_token = spec.config.eos_token = "0"
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))


def _map_encoder(encoder: Any, weights: Weights) -> None:
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    # Every token is of type 0, so that row can be added to the positions once and for all.
    encoder.position_encodings.encodings = (
        weights["embeddings.position_embeddings.weight"]
        + weights["embeddings.token_type_embeddings.weight"][0]
    )
    _map_norm(encoder.layernorm_embedding, weights, "embeddings.LayerNorm")
    for number, layer in enumerate(encoder.layer):
        _map_layer(layer, weights, f"encoder.layer.{number}")


def _map_layer(layer: Any, weights: Weights, name: str) -> None:
    projections = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
    _map_linear(layer.self_attention.linear[0], weights, *projections)
    _map_linear(layer.self_attention.linear[1], weights, f"{name}.attention.output.dense")
    _map_norm(layer.self_attention.layer_norm, weights, f"{name}.attention.output.LayerNorm")
    _map_linear(layer.ffn.linear_0, weights, f"{name}.intermediate.dense")
    _map_linear(layer.ffn.linear_1, weights, f"{name}.output.dense")
    _map_norm(layer.ffn.layer_norm, weights, f"{name}.output.LayerNorm")


def _map_linear(spec: Any, weights: Weights, *names: str) -> None:
    spec.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
    spec.bias = np.concatenate([weights[f"{name}.bias"] for name in names])


def _map_norm(spec: Any, weights: Weights, name: str) -> None:
    spec.gamma = weights[f"{name}.weight"]
    spec.beta = weights[f"{name}.bias"]
