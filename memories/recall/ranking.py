"""Scores every record for a query. A score is the sum of named signals, so each hit can explain itself.

Signals are relative to the records in reach, and so hold for any embedder. Whether the best record is any
good is for `relevance` to say. The recall benchmark shows what each signal adds.
"""

from functools import cached_property

import numpy as np

from memories.recall.corpus import Corpus
from memories.recall.keywords import Matches
from memories.recall.neighbours import borrow_match, borrow_words, find_bonds
from memories.recall.packing import Type
from memories.recall.query import Query
from memories.recall.timeliness import closeness, freshness

WEIGHTS = {
    "meaning": 0.08,
    "keywords": 0.3,
    "speaker": 0.25,
    "date": 0.25,
    "substance": 0.08,
    "second_hop": 0.17,
    "neighbours": 0.2,
    "conversation": 0.7,
    "recency": 0.04,
}
_BEST_LENGTH = 40  # In terms.
# Below this BM25 score, the best match is not raised to full marks.
_FAINT = 0.5


class Ranking:
    def __init__(self, corpus: Corpus, query: Query) -> None:
        self.corpus, self.query = corpus, query
        self.similarity = corpus.best_of_rows(corpus.rows.similarity)
        self.matches = Matches(corpus, query.terms)
        self.closeness = closeness(corpus, query)
        speakers = corpus.trait("speaker")
        self.named = np.isin(speakers, query.terms, kind="sort")
        # People say each other's names, not their own: as a keyword, a speaker's name finds the wrong turns.
        self.is_speaker = np.isin(query.terms, speakers[self.named & corpus.is_message], kind="sort")
        self._stress = np.where(self.is_speaker, 0.02, query.stress)
        self.keywords = self.matches.score(self._stress)
        self.bonds = find_bonds(corpus)
        self.signals = self._find_signals()
        self.scores: np.ndarray = np.sum(list(self.signals.values()), axis=0)

    def best_row(self, record: int) -> int:
        """The place, among a long record's passages, of the one that matches best."""
        return int(self._row_scores[self.corpus.rows_of(record)].argmax())

    @cached_property
    def _row_scores(self) -> np.ndarray:
        words = self.matches.score_rows(self._stress)
        scores: np.ndarray = _scale(words) + np.nan_to_num(self.corpus.rows.similarity)
        return scores

    def _find_signals(self) -> dict[str, np.ndarray]:
        signals: dict[str, np.ndarray] = {}

        def add(name: str, values: np.ndarray) -> np.ndarray:
            signals[name] = WEIGHTS[name] * values
            return signals[name]

        # Scored one by one, a short question is not drowned by a long one asked with it.
        answers = [_scale(self.matches.score(self._stress * asked)) for asked in self.query.questions]
        meaning = add("meaning", _standardise(self.similarity))
        match = meaning + add("keywords", (_scale(self.keywords) + np.max(answers, axis=0)) / 2)
        rest = meaning + add("speaker", self.named) + add("date", self._date())
        rest += add("substance", self._substance())
        firsts = [int((rest + WEIGHTS["keywords"] * answer).argmax()) for answer in answers]
        add("second_hop", np.max(list(map(self._second_hop, firsts, self.query.questions)), axis=0))
        words = borrow_words(self.matches, self._stress, self.bonds) / max(self.keywords.max(), _FAINT)
        add("neighbours", words + borrow_match(self.corpus, match, self.bonds))
        add("conversation", self.corpus.best_of_thread(match))
        add("recency", (self.corpus.trait("type") == Type.MEMORY) * freshness(self.corpus, self.query))
        return signals

    def _second_hop(self, first: int, asked: np.ndarray) -> np.ndarray:
        """For sharing rare words, mostly names, with the best record, and holding what it left unmatched."""
        own = self.corpus.terms_of(first)
        links = np.setdiff1d(own, self.query.terms)
        shared = Matches(self.corpus, links)
        linked = shared.score(np.ones(len(links)))
        linked[first] = 0
        linked /= max(linked.max(), shared.rarity[shared.frequency > 1].sum(), _FAINT)
        unmatched = asked & ~np.isin(self.query.terms, own, kind="sort")
        signal: np.ndarray = linked * (0.25 + _scale(self.matches.score(self._stress * unmatched)))
        signal[first] = signal.max()  # It must not be overtaken by what it led to.
        return signal

    def _date(self) -> np.ndarray:
        # The less else a query says, the more its date must decide.
        signal: np.ndarray = self.closeness * (1 + 6 / (1 + self.query.sizes.sum() ** 2))
        return signal + 0.5 * self.corpus.any_row("about_end") if self.query.asks_when else signal

    def _substance(self) -> np.ndarray:
        """What people tell of themselves outranks their greetings, questions and pastes, and the replies."""
        corpus = self.corpus
        length = -0.75 * abs(np.log1p(corpus.lengths) - np.log1p(_BEST_LENGTH))
        telling = 0.4 * corpus.any_row("personal") + 0.3 * corpus.any_row("about_end")
        # The turn that opens an exchange says what it is about.
        opening = (corpus.trait("position") == 1) & (self.bonds == 1)
        reply = corpus.trait("by_assistant") * (0 if self.query.cites_assistant else 4)
        # Any other record is all substance.
        return np.where(
            corpus.is_message, length + telling + opening - 0.7 * corpus.any_row("asks") - reply, 1
        )


def _standardise(values: np.ndarray) -> np.ndarray:
    """A record with no vector counts as average."""
    missing = np.isnan(values)
    if missing.all():
        return np.zeros(len(values))
    known = values[~missing]
    return np.where(missing, 0, (values - known.mean()) / max(known.std(), 0.01))


def _scale(values: np.ndarray) -> np.ndarray:
    scaled: np.ndarray = values / max(values.max(), _FAINT)
    return scaled
