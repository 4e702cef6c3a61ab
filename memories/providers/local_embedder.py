"""The built-in embedder: a multilingual sentence model, mean-pooled, on CTranslate2."""

import os
import threading
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from memories.providers.models import EMBEDDER, fetch_model

NAME = EMBEDDER.repository
DIMENSIONS = 384
MAX_TOKENS = 128  # The length that the model was trained on.
MAX_CHARACTERS = MAX_TOKENS * 16  # Spares the tokenizer text that would be cut anyway.
BATCH_TOKENS = 512  # Larger batches outgrow the CPU's cache, and make a waiting query wait longer.
START, END, UNKNOWN = 0, 2, 3

_loading = threading.Lock()


class LocalEmbedder:
    def __init__(self) -> None:
        import ctranslate2
        from sentencepiece import SentencePieceProcessor

        folder = fetch_model(EMBEDDER)
        self._tokenizer = SentencePieceProcessor(model_file=str(folder / EMBEDDER.tokenizer_file))
        # Half the cores: Postgres and the other process need the rest, and threads that must
        # share a core spin on each other.
        threads = max(1, min(4, (os.cpu_count() or 1) // 2))
        self._encoder = ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=threads)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        tokens = [self._tokenize(text) for text in texts]
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        for batch in _batch_by_length(tokens):
            output = self._encoder.forward_batch([tokens[index] for index in batch])
            for index, states in zip(batch, np.asarray(output.last_hidden_state), strict=True):
                vectors[index] = states[: len(tokens[index])].mean(axis=0)
        return vectors

    def _tokenize(self, text: str) -> list[int]:
        pieces = self._tokenizer.encode(text[:MAX_CHARACTERS])[: MAX_TOKENS - 2]
        # The model's ids are SentencePiece's moved up by one, but for "unknown", which is 0 there.
        return [START, *(piece + 1 if piece else UNKNOWN for piece in pieces), END]


def local_embedder() -> LocalEmbedder:
    with _loading:
        return _load()


@cache
def _load() -> LocalEmbedder:
    return LocalEmbedder()


def _batch_by_length(tokens: list[list[int]]) -> Iterator[list[int]]:
    """Group texts of like length, since a batch is padded to its longest."""
    batch: list[int] = []
    for index in sorted(range(len(tokens)), key=lambda index: len(tokens[index])):
        if batch and (len(batch) + 1) * len(tokens[index]) > BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
