"""Cuts text into pieces that each say about one thing and fit the embedder."""

import re
from collections.abc import Iterator

# In UTF-8 bytes, which track tokens in both languages: about 65 tokens of English or of Chinese.
WIDTH = 300
# An assistant writes seven times as much as its user and says in its opening what the reply is about.
# The rest of a reply is found by keyword alone, in wider pieces, which makes importing four times faster.
KEYWORD_WIDTH = 1000

_SENTENCE_END = re.compile(r"[.!?][\"')”’]{0,2}\s+|[。！？；]+[”’）]*\s*|\n\s*")
_PAUSE = re.compile(r"[\s，、,]")


def split_text(text: str, width: int = WIDTH) -> list[str]:
    """Keeps whole sentences where they fit. Joined, the pieces give the text back."""
    pieces: list[str] = []
    room = 0
    for sentence in _sentences(text, width):
        size = _size(sentence)
        if size <= room:
            pieces[-1] += sentence
            room -= size
        else:
            pieces.append(sentence)
            room = width - size
    return pieces


def split_reply(text: str) -> list[str]:
    """Returns the opening, which gets a vector, then the pieces that do not."""
    opening = split_text(text[: 2 * WIDTH])[:1]
    return opening + split_text(text[len("".join(opening)) :], KEYWORD_WIDTH)


def _sentences(text: str, width: int) -> Iterator[str]:
    start = 0
    for end in [*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]:
        while start < end:
            piece = text[start : min(end, start + width)]
            if start + len(piece) < end or _size(piece) > width:
                piece = _cut(piece, width)
            yield piece
            start += len(piece)


def _cut(text: str, width: int) -> str:
    """Returns the longest start of `text` that fits, ending at a pause if its second half has one."""
    head = text[: len(text.encode(errors="replace")[:width].decode(errors="ignore"))]
    pauses = [match.end() for match in _PAUSE.finditer(head, len(head) // 2)]
    return head[: pauses[-1]] if pauses else head


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
