"""Trains the local model and writes its update: `make weights`. See docs/local-model.md."""

import argparse
import random
import time
from pathlib import Path
from typing import Any

import torch
from django.conf import settings
from safetensors.numpy import load_file, save_file
from sentencepiece import SentencePieceProcessor
from torch.nn import functional

from memories.providers.downloads import EMBEDDER, fetch_model
from memories.providers.local.weights import UPDATE
from memoryhub.runtime import home
from training.examples import Corpus, load_corpus, vary_messages, vary_pairs
from training.network import Network, start_network, tagging_loss, verdict_logits
from training.targets import Compared, Tagged, batches, encode_line, encode_pair

SEED = 7
_BATCH_TOKENS = 640
_WARM_UP = 0.05

Step = list[Tagged] | list[Compared]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--rate", type=float, default=1.5e-3, help="the highest learning rate")
    parser.add_argument("--share", type=float, default=1.0, help="train on this share of the data")
    parser.add_argument(
        "--precision",
        choices=("bfloat16", "float32"),
        default="bfloat16",
        help="float32 is faster on a processor without bfloat16 instructions",
    )
    parser.add_argument("--out", type=Path, default=UPDATE)
    parser.add_argument(
        "--resume",
        type=int,
        default=0,
        metavar="EPOCHS",
        help="go on from --out, which has had this many epochs",
    )
    options = parser.parse_args()
    settings.configure(MODEL_DIR=home.cache() / "models")
    base = fetch_model(EMBEDDER)
    tokenizer = SentencePieceProcessor(model_file=str(base / EMBEDDER.tokenizer_file))
    torch.manual_seed(SEED)
    chance, network = random.Random(SEED), start_network(base, getattr(torch, options.precision))
    corpus, held_out = load_corpus(held_out=False), load_corpus(held_out=True)
    corpus.lines = chance.sample(corpus.lines, int(len(corpus.lines) * options.share))
    corpus.pairs = chance.sample(corpus.pairs, int(len(corpus.pairs) * options.share))
    print(f"{len(corpus.lines)} messages, {len(corpus.pairs)} pairs", flush=True)

    if options.resume:
        load(network, options.out)

    epochs = [plan_epoch(tokenizer, corpus, chance) for _ in range(options.epochs)]
    total, done = sum(map(len, epochs)), sum(map(len, epochs[: options.resume]))
    optimisers = make_optimisers(network, options.rate)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimiser,
            lambda step: min((step + 1) / (_WARM_UP * total), (1 - (done + step) / total) / (1 - _WARM_UP)),
        )
        for optimiser in optimisers
    ]
    started = time.monotonic()
    for number, steps in enumerate(epochs[options.resume :], options.resume + 1):
        for step in steps:
            loss_of(network, step).backward()
            torch.nn.utils.clip_grad_norm_(network.trained.values(), 1.0)
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
        temperature, report = evaluate(network, tokenizer, held_out)
        print(f"epoch {number}, {len(steps)} steps, {time.monotonic() - started:.0f} s: {report}", flush=True)
        save(network, temperature, options.out)


def make_optimisers(network: Network, rate: float) -> list[torch.optim.Optimizer]:
    """Muon trains the low-rank matrices, where it learns more from a step than Adam does. Adam trains the rest."""

    def factor(name: str) -> float:
        # The encoder's states are small, so the heads must grow fast; its biases and norms are easily upset.
        return (1 if name.startswith("heads/pair/") else 4) if name.startswith("heads/") else 0.15

    matrices = {name: value for name, value in network.trained.items() if name.endswith((".up", ".down"))}
    rest = [
        {"params": [value], "lr": rate * factor(name)}
        for name, value in network.trained.items()
        if name not in matrices
    ]
    return [
        torch.optim.Muon(
            matrices.values(), rate, weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw"
        ),
        torch.optim.Adam(rest, betas=(0.9, 0.98), fused=True),
    ]


def plan_epoch(tokenizer: Any, corpus: Corpus, chance: random.Random) -> list[Step]:
    lines = [encode_line(tokenizer, line) for line in vary_messages(corpus, chance)]
    pairs = [encode_pair(tokenizer, pair) for pair in vary_pairs(corpus, chance)]
    steps: list[Step] = [*batches(lines, _BATCH_TOKENS, chance), *batches(pairs, _BATCH_TOKENS, chance)]
    chance.shuffle(steps)
    return steps


def loss_of(network: Network, step: list[Any]) -> torch.Tensor:
    if isinstance(step[0], Tagged):
        return tagging_loss(network, step, noisy=True)
    wanted = torch.tensor([row.verdict for row in step])
    return 1.5 * functional.cross_entropy(verdict_logits(network, step, noisy=True), wanted)


def evaluate(network: Network, tokenizer: Any, held_out: Corpus) -> tuple[float, str]:
    """Returns the temperature that best calibrates the verdicts, and the held-out figures in words."""
    lines = [encode_line(tokenizer, line) for line in held_out.lines]
    pairs = [encode_pair(tokenizer, pair) for pair in held_out.pairs]
    with torch.no_grad():
        grouped = batches(lines, _BATCH_TOKENS, random.Random(SEED))
        losses = [float(tagging_loss(network, batch, noisy=False)) for batch in grouped]
        compared = list(batches(pairs, _BATCH_TOKENS, random.Random(SEED)))
        logits = torch.cat([verdict_logits(network, batch, noisy=False) for batch in compared])
    wanted = torch.tensor([row.verdict for batch in compared for row in batch])
    loss, temperature = min(
        (float(functional.cross_entropy(logits / (tenths / 10), wanted)), tenths / 10)
        for tenths in range(5, 40)
    )
    right = float((logits.argmax(1) == wanted).float().mean())
    return temperature, (
        f"tagging loss {sum(losses) / len(losses):.3f}, verdict loss {loss:.3f} "
        f"at temperature {temperature}, verdicts right {right:.3f}"
    )


def load(network: Network, path: Path) -> None:
    for name, value in load_file(path).items():
        network.trained[name].data.copy_(torch.from_numpy(value))


def save(network: Network, temperature: float, path: Path) -> None:
    scaled = {
        name: value / temperature if name.startswith("heads/verdict/") else value
        for name, value in network.trained.items()
    }
    save_file({name: value.detach().half().numpy() for name, value in scaled.items()}, path)


if __name__ == "__main__":
    main()
