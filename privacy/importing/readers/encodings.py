"""Text as people's programs save it: UTF-8, UTF-16, GBK, Big5 or Windows-1252, with any line ending."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from charset_normalizer import from_bytes

from privacy.importing import limits
from privacy.importing.report import Unreadable

_SAMPLE = 64 * 1024
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
# The marks of files joined end to end, DOS's end-of-file sign, and a terminal's colours.
_NOISE = re.compile(r"[\ufeff\x00\x1a]|\x1b\[[\d;]{0,20}m")
_WHOLLY_FENCED = re.compile(r"\s*+```(?>(?:(?!```).)*)(?:```\s*)?", re.DOTALL)
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_WESTERN = re.compile(r"[À-ÖØ-öø-ÿŒœŠšŽž‘’“”–—…•€£¥°©®™«»¿¡·×±²³µ§½¼¾ºª\xa0]")
_NOT_WESTERN = re.compile(r"[À-ÿ]{4}|[a-z][À-Þ]|[A-Za-z][‡ˆ‰Š‹ŒŽŸšœž][a-z]{0,1}\b")


@dataclass(frozen=True)
class TextFile:
    """Can be read several times, which a member of an archive allows only from its start."""

    open_bytes: Callable[[], IO[bytes]]
    encoding: str

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        try:
            with io.TextIOWrapper(self.open_bytes(), self.encoding) as text:
                yield text
        except UnicodeError:
            raise Unreadable("encoding") from None

    def head(self) -> str:
        with self.open() as text:
            return text.read(_SAMPLE)

    def lines(self) -> Iterator[str]:
        # A chat assistant hands a list or a table over inside a code fence.
        is_fenced = _WHOLLY_FENCED.fullmatch(self.head()) is not None
        with self.open() as text:
            for number, line in enumerate(iter(lambda: text.readline(limits.MAX_LINE), ""), 1):
                if len(line) == limits.MAX_LINE:
                    raise Unreadable("line_too_long", number)
                yield "\n" if is_fenced and line.startswith("```") else _NOISE.sub("", line)


def detect_encoding(open_bytes: Callable[[], IO[bytes]]) -> str:
    with open_bytes() as file:
        head = file.read(_SAMPLE)
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) // 50, 1) and min(even, odd) * 4 < max(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    if len(_CONTROL.findall(head)) > max(len(head) // 50, 2):
        raise Unreadable("not_text")
    sample = _find_non_utf8(open_bytes)
    return "utf-8" if sample is None else _guess_legacy(sample)


def _find_non_utf8(open_bytes: Callable[[], IO[bytes]]) -> bytes | None:
    """Reads to the end, since a file's first Chinese word may come after megabytes of English."""
    decoder, seen_utf8 = codecs.getincrementaldecoder("utf-8")(), False
    with open_bytes() as file:
        while chunk := file.read(_SAMPLE):
            try:
                seen_utf8 |= not decoder.decode(chunk).isascii()
            except UnicodeDecodeError as error:
                if seen_utf8:
                    raise Unreadable("encoding") from None
                return error.object + file.read(_SAMPLE)
    # A last byte such as Windows-1252's "é" looks like the start of a longer character.
    return None if seen_utf8 else decoder.getstate()[0] or None


def _guess_legacy(sample: bytes) -> str:
    """Statistical detectors need more text than a short list has, so the plain cases are settled first."""
    as_utf8 = _NON_ASCII.findall(sample.decode("utf-8", "replace"))
    if as_utf8.count("\ufffd") < len(as_utf8) / 3:
        raise Unreadable("encoding")  # UTF-8 with a few foreign bytes in it
    chinese = "".join(_NON_ASCII.findall(sample.decode("gb18030", "replace")))
    if len(chinese.encode("gb2312", "ignore")) >= 1.8 * len(chinese):
        return "gb18030"
    western = sample.decode("cp1252", "replace")
    if len(_WESTERN.findall(western)) == len(_NON_ASCII.findall(western)) and not _NOT_WESTERN.search(
        western
    ):
        return "cp1252"
    best = from_bytes(sample.rpartition(b"\n")[0] or sample, cp_isolation=["gb18030", "big5"]).best()
    if best is None or len(chinese) < 8:
        raise Unreadable("encoding")
    return best.encoding
