"""BM25, with the statistics of the records in reach."""

import numpy as np

from memories.recall.corpus import Corpus

_SATURATION, _LENGTH_BIAS = 1.2, 0.5


class Matches:
    """Where some terms occur: one entry for each pair of a record and a term in it."""

    def __init__(self, corpus: Corpus, terms: np.ndarray) -> None:
        self._size, self._width = corpus.size, max(len(terms), 1)
        self.rows, self.row_terms = corpus.find(terms)
        pairs, counts = np.unique(
            corpus.record_of_row[self.rows] * self._width + self.row_terms, return_counts=True
        )
        self.records, self.terms = np.divmod(pairs, self._width)
        self.frequency = np.bincount(self.terms, minlength=len(terms))
        self.rarity = np.log1p((corpus.size - self.frequency + 0.5) / (self.frequency + 0.5))
        length = corpus.lengths[self.records] / max(corpus.lengths.mean(), 1)
        damping = _SATURATION * (1 - _LENGTH_BIAS + _LENGTH_BIAS * length)
        self._strength = self.rarity[self.terms] * counts * (_SATURATION + 1) / (counts + damping)
        self._threads = corpus.threads

    def score(self, weights: np.ndarray) -> np.ndarray:
        """`weights` has a number for each term."""
        return np.bincount(self.records, self._strength * weights[self.terms], self._size).astype(float)

    def count(self, weights: np.ndarray) -> np.ndarray:
        """For each record, the sum of the weights of the terms that it holds."""
        return np.bincount(self.records, weights[self.terms], self._size).astype(float)

    def score_nearby(self, weights: np.ndarray, shares: dict[int, float]) -> np.ndarray:
        """As `score`, where a term also counts for the turn so many steps on, by that share."""
        steps = np.array([0, *shares])[:, None]
        targets = self.records + steps
        inside = self._threads[targets.clip(0, self._size - 1)] == self._threads[self.records]
        inside &= (targets >= 0) & (targets < self._size)
        strengths = np.array([1, *shares.values()])[:, None] * self._strength * weights[self.terms]
        pairs, places = np.unique((targets * self._width + self.terms)[inside], return_inverse=True)
        best = np.zeros(len(pairs))
        np.maximum.at(best, places, strengths[inside])
        return np.bincount(pairs // self._width, best, self._size).astype(float)
