"""Scores every record for a query. A score is the sum of named signals, so each hit can explain itself.

Signals are relative to the records in reach, and so hold for any embedder. Whether the best record is any
good is for `relevance` to say.
"""

from functools import cached_property

import numpy as np

from memories.recall.corpus import Corpus
from memories.recall.keywords import Matches
from memories.recall.packing import Type
from memories.recall.query import Query
from memories.recall.timeliness import closeness, freshness

WEIGHTS = {
    "meaning": 0.08,
    "keywords": 0.3,
    "neighbours": 0.25,
    "conversation": 0.6,
    "second_hop": 0.12,
    "speaker": 0.25,
    "date": 0.25,
    "substance": 0.08,
    "recency": 0.04,
}
# A word counts for the turns around it, most for the one that answers.
_NEARBY = {1: 0.7, -1: 0.5, 2: 0.5, -2: 0.3}
_FULL_LENGTH = 40


class Ranking:
    def __init__(self, corpus: Corpus, query: Query) -> None:
        self.corpus, self.query = corpus, query
        self.matches = Matches(corpus, query.terms)
        self.similarity = corpus.best_of_rows(corpus.rows.similarity)
        speakers = corpus.trait("speaker")
        self.named = np.isin(speakers, query.terms)
        # People say each other's names, not their own: as a keyword, a speaker's name finds the wrong turns.
        is_speaker = np.isin(query.terms, speakers[self.named & corpus.is_message])
        self.stress = np.where(is_speaker, 0.05, query.stress)
        self.keywords = self.matches.score(self.stress)
        self.closeness = closeness(corpus, query)

    @cached_property
    def signals(self) -> dict[str, np.ndarray]:
        signals = {
            "meaning": WEIGHTS["meaning"] * _standardise(self.similarity),
            "keywords": WEIGHTS["keywords"] * _scale(self.keywords),
        }
        match = signals["meaning"] + signals["keywords"]
        signals["speaker"] = WEIGHTS["speaker"] * self.named
        signals["date"] = WEIGHTS["date"] * self._date()
        signals["substance"] = WEIGHTS["substance"] * self._substance()
        signals["second_hop"] = WEIGHTS["second_hop"] * self._second_hop(
            np.sum(list(signals.values()), axis=0)
        )
        signals["neighbours"] = WEIGHTS["neighbours"] * self._neighbours(match)
        signals["conversation"] = WEIGHTS["conversation"] * self.corpus.best_of_thread(match)
        is_memory = self.corpus.trait("type") == Type.MEMORY
        signals["recency"] = WEIGHTS["recency"] * is_memory * freshness(self.corpus, self.query)
        return signals

    @cached_property
    def scores(self) -> np.ndarray:
        total: np.ndarray = np.sum(list(self.signals.values()), axis=0)
        return total

    def best_row(self, record: int) -> int:
        """The passage of a long record that matches best."""
        rows = self.corpus.rows_of(record)
        return int(rows[self._row_scores[rows].argmax()] if len(rows) > 1 else rows[0])

    @cached_property
    def _row_scores(self) -> np.ndarray:
        matches, rows = self.matches, self.corpus.rows
        width = max(len(self.stress), 1)
        owners, terms = np.divmod(np.unique(matches.rows.astype(np.int64) * width + matches.row_terms), width)
        words = np.bincount(owners, (matches.rarity * self.stress)[terms], len(rows.ids))
        scores: np.ndarray = _scale(words) + np.nan_to_num(rows.similarity)
        return scores

    def _neighbours(self, match: np.ndarray) -> np.ndarray:
        """An answer seldom repeats its question, and a topic runs over several turns."""
        corpus = self.corpus
        nearby = self.matches.score_nearby(self.stress, _NEARBY) - self.keywords
        answered = corpus.shifted(match.clip(0) * corpus.any_row("asks"), -1)
        signal: np.ndarray = nearby / max(self.keywords.max(), 1e-9) + 1.5 * answered
        return signal

    def _second_hop(self, first: np.ndarray) -> np.ndarray:
        """Records that share a rare word, mostly a name, with the best one and hold what it left unmatched."""
        corpus, best = self.corpus, int(first.argmax())
        own = corpus.terms_of(best)
        links = np.setdiff1d(own, self.query.terms)
        linked = Matches(corpus, links).score(np.ones(len(links)))
        linked[best] = 0
        rest = self.matches.score(self.stress * ~np.isin(self.query.terms, own))
        signal: np.ndarray = _scale(linked) * (0.3 + _scale(rest))
        signal[best] = signal.max()
        return signal

    def _date(self) -> np.ndarray:
        # The less else a query says, the more its date must decide.
        weight = 1 + 6 / (1 + self.query.sizes.sum() ** 2)
        signal: np.ndarray = weight * self.closeness + 0.6 * self.query.asks_when * self.corpus.any_row(
            "about_end"
        )
        return signal

    def _substance(self) -> np.ndarray:
        """What people tell of themselves is worth more than their greetings and questions, or a reply."""
        corpus = self.corpus
        length = np.log1p(corpus.lengths.clip(max=_FULL_LENGTH)) - np.log1p(_FULL_LENGTH)
        telling = (
            0.6 * corpus.any_row("personal")
            + 0.5 * corpus.any_row("about_end")
            - 0.8 * corpus.any_row("asks")
        )
        opening = corpus.trait("position") == 1
        reply = corpus.trait("by_assistant") * (0 if self.query.cites_assistant else 3.5)
        return np.where(corpus.is_message, length + telling + opening - reply, 1)


def _standardise(values: np.ndarray) -> np.ndarray:
    """A record with no vector counts as average."""
    known = values[~np.isnan(values)]
    if not known.size:
        return np.zeros(len(values))
    standard: np.ndarray = np.nan_to_num(values - known.mean()) / max(known.std(), 0.01)
    return standard


def _scale(values: np.ndarray) -> np.ndarray:
    scaled: np.ndarray = values / max(values.max(), 1e-9)
    return scaled
