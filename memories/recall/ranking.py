"""Scores every record for a query. A score is the sum of named signals, so each hit can explain itself.

Signals are relative to the records in reach, and so hold for any embedder. Whether the best record is any
good is for `relevance` to say. The recall benchmark shows what each signal adds.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from memories.recall.adjacent_turns import borrow_match, borrow_words, find_bonds
from memories.recall.corpus import Corpus
from memories.recall.keywords import Matches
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
_BEST_LENGTH, _LONGEST = 40, 400  # In terms.
# Below this BM25 score, the best match is not raised to full marks.
_FAINT = 0.5


class Ranking:
    def __init__(self, corpus: Corpus, query: Query, await_cosines: Callable[[], np.ndarray]) -> None:
        """`await_cosines` is called as late as can be, since the query is being embedded meanwhile."""
        self.corpus, self.query = corpus, query
        self.matches = Matches(corpus, query.terms)
        self.closeness = closeness(corpus, query)
        self.bonds = find_bonds(corpus)
        speakers = corpus.trait("speaker")
        self.named = np.isin(speakers, query.terms, kind="sort")
        # People say each other's names, not their own: as a keyword, a speaker's name finds the wrong turns.
        self.is_speaker = np.isin(query.terms, speakers[self.named & corpus.is_message], kind="sort")
        self._stress = np.where(self.is_speaker, 0.02, query.stress)
        self.keywords = self.matches.score(self._stress)
        # Scored one by one, a short question is not drowned by a long one asked with it.
        self._answers = [_scale(self.matches.score(self._stress * asked)) for asked in query.questions]
        self.signals: dict[str, np.ndarray] = {}
        self._weigh_words()
        self._cosines = await_cosines()
        self.similarity = corpus.best_of_rows(self._cosines)
        self._weigh_meaning()
        self.scores = self._sum(*self.signals)

    def best_row(self, record: int) -> int:
        """Returns the place, among a long record's passages, of the one that matches best."""
        return int(self._row_scores[self.corpus.rows_of(record)].argmax())

    @cached_property
    def _row_scores(self) -> np.ndarray:
        scores: np.ndarray = _scale(self.matches.score_rows(self._stress)) + np.nan_to_num(self._cosines)
        return scores

    def _weigh_words(self) -> None:
        borrowed = borrow_words(self.matches, self._stress, self.bonds)
        self._add("keywords", (_scale(self.keywords) + np.max(self._answers, axis=0)) / 2)
        self._add("neighbours", borrowed / max(self.keywords.max(), _FAINT))
        self._add("speaker", self.named)
        self._add("date", self._date())
        self._add("substance", self._substance())
        self._add("recency", (self.corpus.trait("type") == Type.MEMORY) * freshness(self.corpus, self.query))

    def _weigh_meaning(self) -> None:
        self._add("meaning", _standardise(self.similarity))
        match = self._sum("meaning", "keywords")
        self._add("neighbours", borrow_match(self.corpus, match, self.bonds))
        self._add("conversation", self.corpus.best_of_thread(match))
        rest = self._sum("meaning", "speaker", "date", "substance")
        firsts = [int((rest + WEIGHTS["keywords"] * answer).argmax()) for answer in self._answers]
        self._add("second_hop", np.max(list(map(self._second_hop, firsts, self.query.questions)), axis=0))

    def _add(self, name: str, values: np.ndarray) -> None:
        self.signals[name] = self.signals.get(name, 0) + WEIGHTS[name] * values

    def _sum(self, *names: str) -> np.ndarray:
        return sum((self.signals[name] for name in names), np.zeros(self.corpus.size))

    def _second_hop(self, first: int, asked: np.ndarray) -> np.ndarray:
        """Rewards sharing rare words, mostly names, with the best record, and holding what it left unmatched."""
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
        signal: np.ndarray = self.closeness + (self.closeness == 1) * 10 / (1 + self.query.sizes.sum() ** 2)
        return signal + 0.5 * self.corpus.any_row("about_end") if self.query.asks_when else signal

    def _substance(self) -> np.ndarray:
        """What people tell of themselves outranks their greetings, questions and pastes, and the replies."""
        corpus = self.corpus
        length = -0.75 * abs(np.log1p(corpus.lengths.clip(max=_LONGEST)) - np.log1p(_BEST_LENGTH))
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
