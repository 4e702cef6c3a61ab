"""The encoder in torch, with a low-rank update and the heads. Variables have CTranslate2's names."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from memories.providers.local import inputs
from memories.providers.local.weights import dequantize, map_variables
from training.targets import IGNORED, Compared, Tagged

RANK = 48
_LAYERS, _HEADS, _WIDTH = 12, 12, 384
_WORDS = "encoder/embeddings_0/weight"
_POSITIONS = "encoder/position_encodings/encodings"
_WEIGHTS = {"span": 2.0, "name": 1.0, "subject": 0.7, "value": 0.5, "topic": 0.4, "name_kind": 0.2}
_TRIM_WEIGHT = 0.15


@dataclass
class Network:
    frozen: dict[str, Tensor]
    trained: dict[str, Tensor]


def start_network(base: Path, precision: torch.dtype) -> Network:
    """Starts from the int8 weights that users have, so that the update is fitted to those.

    `precision` is for the matrix products alone. What is trained, and the states between layers, stay float32.
    """
    variables, network = map_variables(base), Network({}, {})
    for name, value in variables.items():
        if name.endswith("/weight"):
            weight = torch.from_numpy(dequantize(variables, name))
            network.frozen[name] = weight if name == _WORDS else weight.to(precision)
            if name != _WORDS:
                network.frozen[f"{name}.T"] = network.frozen[name].T.contiguous()
                network.trained[f"{name}.down"] = torch.randn(RANK, value.shape[1]) / value.shape[1] ** 0.5
                network.trained[f"{name}.up"] = torch.zeros(value.shape[0], RANK)
        elif name.endswith(("/bias", "/gamma", "/beta")):
            network.trained[name] = torch.from_numpy(np.array(value))
        elif name == _POSITIONS:
            network.frozen[name] = torch.from_numpy(np.array(value))
    shapes = {head: (size, _WIDTH) for head, size in inputs.TOKEN_HEADS.items()}
    shapes |= {"pair": (_WIDTH, 5 * _WIDTH), "verdict": (len(inputs.VERDICTS), _WIDTH)}
    for head, shape in shapes.items():
        network.trained[f"heads/{head}/weight"] = torch.randn(shape) * 0.02
        network.trained[f"heads/{head}/bias"] = torch.zeros(shape[0])
    for value in network.trained.values():
        value.requires_grad_()
    return network


def tagging_loss(network: Network, batch: Sequence[Tagged], *, noisy: bool) -> Tensor:
    states = functional.dropout(_encode(network, [row.ids for row in batch], noisy), 0.1, noisy)
    loss = torch.zeros(())
    for head in batch[0].labels:
        labels = _padded([row.labels[head] for row in batch], IGNORED)
        known = labels != IGNORED
        if known.any():
            logits = _head(network, head, states[known])
            loss += _WEIGHTS.get(head, _TRIM_WEIGHT) * functional.cross_entropy(logits, labels[known])
    spans = [
        (states[at, first:after], flags) for at, row in enumerate(batch) for first, after, flags in row.flags
    ]
    if spans:
        logits = _head(network, "flags", torch.stack([span.mean(0) for span, _ in spans]))
        wanted = torch.tensor([flags for _, flags in spans], dtype=torch.float32)
        loss += 2 * functional.binary_cross_entropy_with_logits(logits, wanted)
    return loss


def verdict_logits(network: Network, batch: Sequence[Compared], *, noisy: bool) -> Tensor:
    states = _encode(network, [row.ids for row in batch], noisy=False)
    earlier = torch.stack([states[at, 1 : row.later_start].mean(0) for at, row in enumerate(batch)])
    later = torch.stack([states[at, row.later_start : len(row.ids)].mean(0) for at, row in enumerate(batch)])
    features = torch.cat([states[:, 0], earlier, later, (earlier - later).abs(), earlier * later], dim=1)
    hidden = torch.tanh(_head(network, "pair", functional.dropout(features, 0.1, noisy)))
    return _head(network, "verdict", hidden)


def _encode(network: Network, rows: list[list[int]], noisy: bool) -> Tensor:
    ids = _padded(rows, 1)
    mask = torch.where(ids == 1, -torch.inf, 0)[:, None, None, :]
    if noisy:
        # Hiding a word now and then keeps the model from leaning on any one.
        ids = ids.masked_fill((torch.rand(ids.shape) < 0.03) & (ids > inputs.UNKNOWN), inputs.UNKNOWN)
    positions = network.frozen[_POSITIONS][: ids.shape[1]]
    states = _norm(network, "encoder/layernorm_embedding", network.frozen[_WORDS][ids] + positions)
    for number in range(_LAYERS):
        attention, feed = f"encoder/layer_{number}/self_attention", f"encoder/layer_{number}/ffn"
        fused = _linear(network, f"{attention}/linear_0", states).unflatten(2, (3, _HEADS, -1))
        query, key, value = fused.permute(2, 0, 3, 1, 4).to(
            torch.float32, memory_format=torch.contiguous_format
        )
        # Spelled out, since torch's fused attention is slower on rows this short.
        scores = query @ key.transpose(2, 3) * query.shape[3] ** -0.5 + mask
        mixed = (scores.softmax(3) @ value).transpose(1, 2).flatten(2)
        states = states + _linear(network, f"{attention}/linear_1", mixed)
        states = _norm(network, f"{attention}/layer_norm", states)
        inner = functional.gelu(_linear(network, f"{feed}/linear_0", states))
        states = _norm(network, f"{feed}/layer_norm", states + _linear(network, f"{feed}/linear_1", inner))
    return states


def _linear(network: Network, name: str, states: Tensor) -> Tensor:
    weight, turned = network.frozen[f"{name}/weight"], network.frozen[f"{name}/weight.T"]
    trained = (
        network.trained[f"{name}/{part}"].to(weight.dtype) for part in ("bias", "weight.down", "weight.up")
    )
    flat = _LowRankLinear.apply(states.flatten(0, 1).to(weight.dtype), weight, turned, *trained)
    return flat.unflatten(0, states.shape[:2])


class _LowRankLinear(torch.autograd.Function):  # type: ignore[misc]
    """`x @ (weight + up @ down).T + bias`. On a CPU, a product with a transposed view takes three times as long."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, turned: Tensor, bias: Tensor, down: Tensor, up: Tensor
    ) -> Tensor:
        low = x @ down.T.contiguous()
        ctx.save_for_backward(x, low, weight, down, up)
        return torch.addmm(bias, x, turned).addmm_(low, up.T.contiguous())

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, low, weight, down, up = ctx.saved_tensors
        low_grad = grad @ up
        x_grad = (grad @ weight).addmm_(low_grad, down)
        return x_grad, None, None, grad.sum(0), low_grad.T.contiguous() @ x, (low.T.contiguous() @ grad).T


def _norm(network: Network, name: str, states: Tensor) -> Tensor:
    gamma, beta = network.trained[f"{name}/gamma"], network.trained[f"{name}/beta"]
    return functional.layer_norm(states, (_WIDTH,), gamma, beta, eps=1e-12)


def _head(network: Network, head: str, states: Tensor) -> Tensor:
    return functional.linear(
        states, network.trained[f"heads/{head}/weight"], network.trained[f"heads/{head}/bias"]
    )


def _padded(rows: list[list[int]], filler: int) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [filler] * (width - len(row)) for row in rows])
