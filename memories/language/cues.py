"""Defines cheap tests on the form of a message. None of them decides what is remembered."""

import re

from memories.language.memory_keys import KEYS
from memories.language.patterns import languages, mentions, straighten
from memories.language.text import clauses, trim_clause

MAX_SMALL_TALK = 120
# These run while a request waits, so a long message is judged by its two ends, where people speak.
END = 600
_NOT_WORDS = re.compile(r"[^\w']+")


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
    return any(mentions("important", clause) and not _asks(clause) for clause in _end_clauses(text))


def is_question(text: str) -> bool:
    return any(map(_asks, _end_clauses(text)))


def asks_what_is_known(text: str) -> bool:
    return len(text) <= END and mentions("asks_known", text)


def find_asked_keys(text: str) -> set[str]:
    """Returns the keys that a question asks for: "what do I do for a living?" asks for work.role, among others."""
    end = straighten(text[-END:])
    asked = {key for each in languages() for key, pattern in each.questions.items() if pattern.search(end)}
    return {key for key in KEYS if asked & {key, key.partition(".")[0]}}


def _asks(clause: str) -> bool:
    return any(each["question"].match(clause) or each["question_end"].search(clause) for each in languages())


def _is_stock(words: str, start: int, end: int) -> bool:
    splits_word = (
        words[end - 1 : end + 1].isascii() and words[end - 1 : end + 1].isalpha() and end < len(words)
    )
    return not splits_word and any(each["small_talk"].fullmatch(words, start, end) for each in languages())


def _end_clauses(text: str) -> list[str]:
    ends = text if len(text) <= 2 * END else f"{text[: END - 1]}\n{text[-END:]}"
    return [trim_clause(clause).rstrip("。.") for clause in clauses(straighten(ends))]
