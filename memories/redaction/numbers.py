"""Finds ID, card and phone numbers: by their format, or by a cue word when the format says nothing."""

import re
from collections.abc import Iterator

from memories.redaction.cues import Cue, find_cue_after, find_cue_before
from memories.redaction.folding import BLANK
from memories.redaction.number_formats import NumberFormat, find_formats, only_digits
from memories.redaction.types import Span

_RUN = re.compile(
    r"\(?\+?\d(?>(?:(?:[ ()-]{1,3}|\.)?\d){5,})(?:[Xx](?![A-Za-z0-9])| ?(?:x|ext\.?|转) ?\d{1,5}+)?", re.ASCII
)
_PIECE = re.compile(r"[(+\d].*[\dXx]", re.ASCII)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_DECIMAL = re.compile(r"(?!\d{3}\.\d{4}$)\d+\.\d+")
_UNIT = re.compile(
    r" ?(?:[元块万亿台次%]|美元|人民币|字节|毫秒|公里"
    r"|(?:dollars|euros|usd|eur|rmb|yuan|bytes|ms|km|times|people|rows|points|photos|steps|views)\b)",
    re.IGNORECASE,
)
_GLUED_CUE = re.compile(r"(?<![a-z0-9])(?:tel|phone|mobile|fax|card|ssn|id|no|vx|wx|v)$", re.IGNORECASE)
_GLUED_HEAD = re.compile(r"[A-Za-z0-9]*[A-Za-z]$")
_GLUED_TAIL = re.compile(r"[A-Za-z][A-Za-z0-9]{0,12}")
_PLAIN_WORD = re.compile(r"(?![A-Fa-f]+$)[A-Za-z][a-z]+|OK|QQ")
_LIST_JOIN = re.compile(r"[ ,，、/]*(?:and|or|和|或者?)?[ ,，、/]*")


def find_numbers(text: str) -> Iterator[Span]:
    if not _RUN.search(text):
        return
    text = _UUID.sub(BLANK * 36, text)
    last: Span | None = None
    for run in _RUN.finditer(text):
        for start, end, known in _split_run(text, run.start(), run.end()):
            if _stands_alone(text, start, end, bool(known)) and (
                type := _classify(text, start, end, known, last)
            ):
                last = Span(start + (text[start] == "(" and ")" not in text[start:end]), end, type)
                yield last


def _split_run(text: str, start: int, end: int) -> Iterator[tuple[int, int, NumberFormat | None]]:
    """Returns the known formats in a run, and what lies between them."""
    for known in [*find_formats(text, start, end), None]:
        if piece := _PIECE.search(text, start, known.start if known else end):
            yield piece.start(), piece.end(), None
        if known:
            yield known.start, known.end, known
            start = known.end


def _stands_alone(text: str, start: int, end: int, has_shape: bool) -> bool:
    """Returns False for an amount, and for digits inside a hash or an identifier."""
    before = text[max(0, start - 12) : start]
    if before.endswith(tuple("$¥€£￥")):
        return False
    # Chinese is typed without spaces, so a name or a laugh may touch the number.
    tail = _GLUED_TAIL.match(text, end)
    if tail and tail[0] != "x" and not _PLAIN_WORD.fullmatch(tail[0]):
        return False
    head = _GLUED_HEAD.search(before) if text[start].isdigit() else None
    return not head or bool(_GLUED_CUE.search(before) or (has_shape and _PLAIN_WORD.fullmatch(head[0])))


def _classify(text: str, start: int, end: int, known: NumberFormat | None, last: Span | None) -> str | None:
    count = len(only_digits(text[start:end]))
    if known and (known.certain or not known.type):
        return known.type
    if count < 6 or _DECIMAL.fullmatch(text, start, end):
        return None
    before = find_cue_before(text, start)
    if before and not before.type:
        return None
    # A unit makes it an amount, unless all else says otherwise: 万 and 元 begin names too.
    if _UNIT.match(text, end) and not (known and (before or not text.startswith("00", end - 2))):
        return None
    if known and known.type == "phone" and before:
        # What is called a card number must not be stored just because it reads like a phone number.
        return _fit(find_cue_before(text, start, reach=1), count) or "phone"
    if known:
        return known.type
    return (
        _fit(before, count)
        or _fit(find_cue_after(text, end), count)
        or _continue_list(text, start, count, last)
    )


def _fit(cue: Cue | None, count: int) -> str | None:
    return cue.type if cue and count in cue.digits else None


def _continue_list(text: str, start: int, count: int, last: Span | None) -> str | None:
    """In "phone 555 0101 or 555 0102" the second number is of the same type as the first."""
    if not last or start - last.end > 8 or not _LIST_JOIN.fullmatch(text, last.end, start):
        return None
    return last.type if abs(count - len(only_digits(text[last.start : last.end]))) <= 1 else None
