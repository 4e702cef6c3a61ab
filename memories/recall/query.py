"""What a query asks for, apart from its vector."""

import re
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from memories.dates import Period, find_period, remove_dates
from memories.recall.packing import TERM, hash_terms
from memories.recall.terms import is_unspaced, terms

# People put their question before or after what they paste, so a long query keeps both ends.
MAX_CHARACTERS = 1000
# Of the words around a question, against those in it.
_ASIDE = 0.4

_SENTENCE = re.compile(r"[^.!?。！？\n]+[.!?。！？\n]*")
_ASKS_WHEN = re.compile(
    r"\bwhen (?:did|was|were|is|are|will|do|does|has|have|am)\b|\bhow long\b"
    r"|\b(?:what|which) (?:year|month|date|day)\b|\bhow many (?:days|weeks|months|years)\b"
    r"|什么时候|何时|哪一?[天年]|几月|几号|多久",
    re.IGNORECASE,
)
_CITES_ASSISTANT = re.compile(
    r"\b(?:did you|you (?:had |have |once |\w+ly )?(?:\w{3,}ed|said|told|gave|wrote|made|sent))\b"
    r"|\byour (?:\w+ )?(?:answer|advice|suggestion|recommendation|reply)"
    r"|你(?:之前|以前|上次|刚才|曾经)|你.{0,4}(?:说|提|讲|写|给|推荐|建议)[过的了到]",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Query:
    text: str
    now: datetime
    period: Period | None
    # Sorted hashes. For each: how much it is stressed, and how much of a word it is.
    terms: np.ndarray
    stress: np.ndarray
    sizes: np.ndarray
    asks_when: bool
    cites_assistant: bool


def parse_query(text: str, now: datetime) -> Query:
    if len(text) > MAX_CHARACTERS:
        text = f"{text[: MAX_CHARACTERS // 2]}\n{text[-MAX_CHARACTERS // 2 :]}"
    sentences = _SENTENCE.findall(text)
    asked = " ".join(sentence for sentence in sentences if sentence.rstrip().endswith(("?", "？"))) or text
    period = find_period(text, now)
    topic = set(terms(remove_dates(text, now) if period else text))
    stressed = set(terms(asked))
    # A date's words still match a text that spells them out, but they say nothing of the topic.
    words = sorted(topic | set(terms(text)), key=lambda word: int(hash_terms([word])[0]))
    return Query(
        text=text,
        now=now,
        period=period,
        terms=hash_terms(words).astype(TERM),
        stress=np.array([1 if word in stressed and word in topic else _ASIDE for word in words]),
        sizes=np.array([_size(word) if word in topic else 0 for word in words]),
        asks_when=bool(_ASKS_WHEN.search(text)),
        cites_assistant=bool(_CITES_ASSISTANT.search(text)),
    )


def _size(term: str) -> float:
    """A Chinese word of two characters comes as three terms, which add up to one word."""
    return len(term) / 4 if is_unspaced(term) else 1
