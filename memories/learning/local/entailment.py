"""A small English model that scores how far one text contradicts another."""

import numpy as np

from memories.providers.models import JUDGE

MAX_TOKENS = 96
SEPARATOR = 2
CONTRADICTION = 0


def is_installed() -> bool:
    return JUDGE.folder.is_dir()


class Entailment:
    """Takes about 150 MB while it lives, so no one keeps it."""

    def __init__(self) -> None:
        import ctranslate2
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(JUDGE.folder / JUDGE.tokenizer_file))
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        self._encoder = ctranslate2.Encoder(str(JUDGE.folder), compute_type="int8", intra_threads=1)
        self._head = load_file(JUDGE.folder / "head.safetensors")

    def contradiction(self, premise: str, hypothesis: str) -> float:
        first, second = (self._tokenizer.encode(text).ids[:-1][:MAX_TOKENS] for text in (premise, hypothesis))
        tokens = [*first, SEPARATOR, SEPARATOR, *second[1:], SEPARATOR]
        state = np.asarray(self._encoder.forward_batch([tokens]).last_hidden_state)[0, 0]
        logits = self._apply("out_proj", np.tanh(self._apply("dense", state)))
        odds = np.exp(logits - logits.max())
        return float(odds[CONTRADICTION] / odds.sum())

    def _apply(self, layer: str, vector: np.ndarray) -> np.ndarray:
        weight, bias = (self._head[f"classifier.{layer}.{part}"] for part in ("weight", "bias"))
        return np.asarray(weight @ vector + bias)
