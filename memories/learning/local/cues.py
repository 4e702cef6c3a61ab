"""Cheap tests on a whole message, which decide how soon and how carefully it is handled."""

import re
from datetime import UTC, datetime

from memories.learning.local.clauses import split_clauses
from memories.learning.local.extraction import extract_statements
from memories.learning.local.keys import KEYS
from memories.learning.local.language import languages, straighten

MAX_SMALL_TALK = 120
# These run while a request waits, so a long message is judged by its two ends, where people speak.
END = 600
_NOT_WORDS = re.compile(r"[^\w']+")
_ANY_DAY = datetime(2000, 1, 1, tzinfo=UTC)


def looks_like_fact(text: str) -> bool:
    ends = _take_ends(text)
    if _mentions("fact_cue", ends) and not asks_what_is_known(ends):
        return True
    return bool(extract_statements(ends, _ANY_DAY))


def is_small_talk(text: str) -> bool:
    if len(text) > MAX_SMALL_TALK:
        return False
    words = _NOT_WORDS.sub(" ", straighten(text)).strip()
    # The places that a run of stock phrases can reach. One regular expression for the run would backtrack.
    reached = {0}
    for start in range(len(words)):
        if start in reached:
            ends = (end for end in range(start + 1, len(words) + 1) if _is_stock(words, start, end))
            reached.update(end + (words[end : end + 1] == " ") for end in ends)
    return len(words) in reached


def is_important(text: str) -> bool:
    own = straighten(_take_ends(text))
    told = (own[clause.start : clause.end] for clause in split_clauses(own) if not clause.asks)
    return any(_mentions("important", words) for words in told)


def is_question(text: str) -> bool:
    return any(clause.asks for clause in split_clauses(straighten(_take_ends(text))))


def asks_what_is_known(text: str) -> bool:
    return len(text) <= END and _mentions("asks_known", text)


def find_asked_keys(text: str) -> set[str]:
    """The keys that a question asks for: "what do I do for a living?" asks for work.role, among others."""
    end = straighten(text[-END:])
    asked = {key for each in languages() for key, pattern in each.questions.items() if pattern.search(end)}
    return {key for key in KEYS if asked & {key, key.partition(".")[0]}}


def _is_stock(words: str, start: int, end: int) -> bool:
    splits_word = (
        words[end - 1 : end + 1].isascii() and words[end - 1 : end + 1].isalpha() and end < len(words)
    )
    return not splits_word and any(each["small_talk"].fullmatch(words, start, end) for each in languages())


def _mentions(name: str, text: str) -> bool:
    return any(language[name].search(straighten(text)) for language in languages())


def _take_ends(text: str) -> str:
    return text if len(text) <= 2 * END else f"{text[: END - 1]}\n{text[-END:]}"
