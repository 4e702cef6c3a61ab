"""The gate: is a record about the query at all? A ranking always has a first place, even for "hello"."""

import numpy as np

from memories.recall.ranking import Ranking

_BAR = 0.36
_WORDS_WEIGHT = 0.4
_WORDS_ALONE = 0.3


def judge_relevance(ranking: Ranking) -> np.ndarray:
    query = ranking.query
    share = ranking.matches.count(query.sizes) / max(query.sizes.sum(), 0.25)
    known = ~np.isnan(ranking.similarity)
    verdict = np.where(known, ranking.similarity + _WORDS_WEIGHT * share >= _BAR, share >= _WORDS_ALONE)
    relevant: np.ndarray = verdict | ((ranking.closeness == 1) & (query.sizes.sum() <= 2))
    return relevant
