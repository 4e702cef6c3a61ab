"""Reads Markdown and plain lists. Where there are bullets, each is a memory; where there are none, each line is."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memories.language.statements import MAX_TEXT
from memories.language.text import clauses, one_line, sentences
from memories.models import Space
from privacy.exporting import markdown as marks
from privacy.importing.readers.dates import DateReader
from privacy.importing.readers.encodings import TextFile
from privacy.importing.readers.entries import read_entry
from privacy.importing.records import Listed, Record, Skip

_BULLET = re.compile(
    r"\s*(?:[-*+–](?:\s+|$|(?=[\u4e00-\u9fff]))|[•·●◦▪]\s*|\d{1,6}(?:[.)]\s+|[、．）]|\.(?=[\u4e00-\u9fff])))"
)
_HEADING = re.compile(r"\s*#{1,6}(?:\s|$|(?=[\u4e00-\u9fff]))|\*\*[^*]{1,80}\*\*[:：]?$")
_RULE = re.compile(r"(?:[-*_=] ?){3,}")
_FENCE = re.compile(r"```|~~~")
_CHECKBOX = re.compile(r"^\[[ xX]\]\s+")
_DATED = re.compile(r"\[(?P<date>[^\[\]]{0,30}\d[^\[\]]{0,30}\d\d[^\[\]]{0,10})\](?!\()\s*(?:[-–:：]\s+)?")
_INLINE = re.compile(r"\\([!-/:-@\[-`{-~])|\*\*([^*]{1,300})\*\*|<!--.{0,300}?-->")


class Block(NamedTuple):
    kind: str  # heading, item, line or other
    text: str
    place: int


def read_list(file: TextFile) -> Iterator[Record]:
    has_bullets = any(block.kind == "item" for block in _blocks(file.lines()))
    dates = DateReader(lambda: (m["date"] for b in _blocks(file.lines()) if (m := _DATED.match(b.text))))
    section, profile = "", dict[str, Listed]()
    for block in _blocks(file.lines()):
        if block.kind == "heading":
            section = block.text if "<!-- memoryhub:" in block.text else section
        elif block.kind == "other" or (block.kind == "line" and has_bullets):
            yield Skip(reason="not_a_memory", place=block.place)
        elif marks.JOURNAL in section:
            yield Skip(reason="history", place=block.place)
        elif isinstance(entry := _read_block(block, dates, section), Listed) and marks.PROFILE in section:
            profile[entry.text] = entry
        else:
            # Our own profile repeats what its spaces hold.
            profile.pop(entry.text if isinstance(entry, Listed) else "", None)
            yield entry
    yield from profile.values()


def read_prose(text: str, place: int) -> Iterator[Record]:
    """Reads a profile written in paragraphs, as one memory for each sentence."""
    for block in _blocks(text.splitlines()):
        if block.kind in ("item", "line"):
            for sentence in sentences(_plain(block.text)):
                pieces = filter(str.strip, _fit(sentence))
                yield from (read_entry({"text": piece}, place, DateReader()) for piece in pieces)


def _fit(sentence: str) -> Iterator[str]:
    piece = ""
    for clause in clauses(sentence):
        if len(piece + clause) > MAX_TEXT:
            yield piece
            piece = ""
        piece += clause
    yield piece


def _read_block(block: Block, dates: DateReader, section: str) -> Listed | Skip:
    text, stated = block.text, None
    if (dated := _DATED.match(text)) and dates.read_leniently(dated["date"], block.place):
        text, stated = text[dated.end() :], dated["date"]
    text = _plain(text) if block.kind == "item" else text
    return read_entry({"text": text, "stated_at": stated}, block.place, dates, _space_of(section))


def _space_of(heading: str) -> str:
    if marks.DEFAULT_SPACE in heading:
        return Space.DEFAULT
    return one_line(_plain(heading.lstrip("# "))) if marks.SPACE in heading else ""


def _plain(text: str) -> str:
    return _INLINE.sub(lambda found: found[1] or found[2] or "", text)


def _blocks(lines: Iterable[str]) -> Iterator[Block]:
    """Holds each block back a line, since the next may continue it or underline it."""
    held: Block | None = None
    for block, is_indented in _classify(lines):
        if held and held.kind == "item" and block.kind == "line" and is_indented:
            held = held._replace(text=f"{held.text} {block.text}"[: 4 * MAX_TEXT])
            continue
        if held and not (held.kind == "line" and block.kind == "rule" and block.text[0] == "="):
            yield held
        held = None if block.kind in ("blank", "rule") else block
    if held:
        yield held


def _classify(lines: Iterable[str]) -> Iterator[tuple[Block, bool]]:
    in_code = in_front_matter = False
    for place, line in enumerate(lines, 1):
        text = line.strip()
        in_front_matter = (
            text == "---" if place == 1 else in_front_matter and bool(re.match(r"[\w-]+:|\s+\S", line))
        )
        in_code ^= bool(_FENCE.match(text))
        if not text or in_front_matter or _FENCE.match(text) or re.fullmatch("<!--.*-->", text):
            kind = "blank"
        elif in_code or text.startswith("|"):
            kind = "other"
        elif _RULE.fullmatch(text):
            kind = "rule"
        elif _HEADING.match(text):
            kind = "heading"
        elif bullet := _BULLET.match(text):
            kind, text = "item", _CHECKBOX.sub("", text[bullet.end() :])
        else:
            kind = "line"
        yield Block(kind, text, place), line[:1].isspace()
