"""Says what a turn takes from those around it. An answer seldom repeats its question's words."""

import numpy as np

from memories.recall.corpus import Corpus
from memories.recall.keywords import Matches

# How much of its words a turn lends to the one so many steps on. Most go to the turn that answers.
_SHARES = {1: 0.7, -1: 0.5, 2: 0.5, -2: 0.3}
_SITTING_SECONDS = 3600
_LOOSE_BOND = 0.4


def find_bonds(corpus: Corpus) -> np.ndarray:
    """Says how closely the next record follows on each: 1 when someone else speaks next, in the same sitting."""
    voice = corpus.trait("speaker").astype(np.int64) + corpus.trait("by_assistant")
    exchange = (voice[1:] != voice[:-1]) & (abs(np.diff(corpus.trait("said"))) < _SITTING_SECONDS)
    return np.append(np.where(exchange, 1, _LOOSE_BOND) * (np.diff(corpus.threads) == 0), 0)


def borrow_words(matches: Matches, stress: np.ndarray, bonds: np.ndarray) -> np.ndarray:
    back = np.roll(bonds, 1)
    reach = {1: bonds, -1: back, 2: bonds * np.roll(bonds, -1), -2: back * np.roll(back, 1)}
    return matches.score_borrowed(stress, {steps: share * reach[steps] for steps, share in _SHARES.items()})


def borrow_match(corpus: Corpus, match: np.ndarray, bonds: np.ndarray) -> np.ndarray:
    """Returns a share of the match of the question that a turn answers, and a smaller one of the reaction to it."""
    match = match.clip(0)
    question = np.roll(match * corpus.any_row("asks") * bonds, 1)
    borrowed: np.ndarray = 1.5 * question + 0.4 * np.roll(match, -1) * bonds
    return borrowed
