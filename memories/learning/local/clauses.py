"""Cuts a message into clauses, each with its place in the text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from memories.learning.local.language import MAX_CLAUSE, Language, language_of

_ABBREVIATION = "".join(
    rf"(?<!\b{word})" for word in ("dr", "mr", "ms", "mrs", "prof", "st", "vs", r"\w\.\w")
)
_RUNS_ON = r"(?!(?<=inc\.|ltd\.|etc\.) (?-i:[a-z]))"
_SENTENCE_END = re.compile(
    rf"(?:[!?。！？；;\n…]|{_ABBREVIATION}\.(?!\w){_RUNS_ON})[.!?。！？\s]*", re.IGNORECASE
)
_LONG_GAP = re.compile(r"(?<=[^\S\n]{8})[^\S\n]")
_CLOSING = " \t,，、:：-–—~～"


@dataclass(frozen=True)
class Clause:
    start: int
    end: int
    language: Language
    # Whether it follows another clause of the same sentence, and so may borrow its subject.
    continues: bool = False
    asks: bool = False
    supposes: bool = False


def split_clauses(text: str) -> Iterator[Clause]:
    # A long run of spaces ends a sentence, which also spares the patterns from rescanning it.
    text = _LONG_GAP.sub("\n", text)
    start = 0
    for stop in _SENTENCE_END.finditer(text):
        yield from _split_sentence(text, start, stop.start(), stop[0])
        start = stop.end()
    yield from _split_sentence(text, start, len(text), "")


def _split_sentence(text: str, offset: int, end: int, stop: str) -> Iterator[Clause]:
    sentence = text[offset:end]
    spans = list(_join_openings(sentence, _cut(sentence, language_of(sentence))))
    supposes = False
    for number, (left, right) in enumerate(spans):
        words = sentence[left:right][:MAX_CLAUSE]
        language = language_of(words)
        link = sentence[spans[number - 1][1] : left] if number else ""
        # A question mark belongs to the last clause, unless that gives a reason: "..., since I'm vegan?"
        marked = number == len(spans) - 1 and not language["reason"].search(link)
        asks = language["question"].match(words) or language["question_end"].search(
            words + (stop if marked else "")
        )
        supposes = supposes or bool(language["supposes"].match(words))
        yield Clause(offset + left, offset + right, language, number > 0, bool(asks), supposes)


def _cut(sentence: str, language: Language) -> Iterator[tuple[int, int]]:
    gaps = [found.span() for found in language["boundary"].finditer(sentence)]
    gaps += [
        found.span()
        for found in language["elided_boundary"].finditer(sentence)
        if not language["governs"].search(sentence, max(0, found.start() - 100), found.start())
    ]
    gaps += [
        found.span()
        for found in language["run_on"].finditer(sentence)
        if not language["bound"].search(sentence[max(0, found.start() - 20) : found.start()])
    ]
    gaps += [
        found.span()
        for found in language["remark_boundary"].finditer(sentence)
        if language["replaceable"].search(sentence, max(0, found.start() - 60), found.start())
    ]
    gaps = [gap for gap in sorted(gaps) if not _joins_subjects(sentence, gap, language)]
    for (_, left), (right, _) in pairwise([(0, 0), *gaps, (len(sentence), 0)]):
        left, right = _trim(sentence, left, right)
        if left < right:
            yield left, right


def _joins_subjects(sentence: str, gap: tuple[int, int], language: Language) -> bool:
    """The "and" of "my wife and I", or of "I live with my wife and my son", starts no clause."""
    before, after = sentence[max(0, gap[0] - 40) : gap[0]], sentence[gap[1] : gap[1] + 40]
    return bool(language["joint_subject"].search(f"{before}<{sentence[gap[0] : gap[1]]}>{after}"))


def _trim(sentence: str, left: int, right: int) -> tuple[int, int]:
    if left >= right:
        return left, left
    language = language_of(sentence[left:right])
    if filler := language["filler"].match(sentence, left, right):
        left = filler.end()
    if trailer := language["trailer"].search(sentence, max(left, right - 40), right):
        right = trailer.start()
    return left, left + len(sentence[left:right].rstrip(_CLOSING))


def _join_openings(sentence: str, spans: Iterator[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Keeps "Last week, I moved" in one piece."""
    opening: tuple[int, int] | None = None
    for left, right in spans:
        words = sentence[left:right]
        if opening:
            yield opening[0], right
            opening = None
        elif language_of(words)["opening"].fullmatch(words):
            opening = left, right
        else:
            yield left, right
    if opening:
        yield opening
