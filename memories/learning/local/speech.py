"""Tells the user's own words from what they quote, paste or play."""

import re

from memories.learning.local.language import languages, straighten

# Stands in for each character between quotation marks: the clause stays whole, and nothing inside is read.
HIDDEN = "ˍ"
_FENCED = re.compile(r"(```|~~~|\"\"\").*?(?:\1|\Z)", re.DOTALL)
_FOREIGN_LINE = re.compile(
    r"^(?:[ \t]{0,8}(?:>|//|--|/\*|\|).*|(?: {4}|\t).*|.*[{}][ \t;,]{0,8})$", re.MULTILINE
)
_QUOTED = re.compile(r'"[^"]{1,2000}"|“[^“”]{1,2000}”|‘[^‘\n]{1,300}\'(?!\w)|`[^`\n]{1,300}`')
_SPEAKER = re.compile(r"^[^\W\d][\w ]{0,15}[:：]", re.MULTILINE)


def own_words(text: str) -> str:
    """The text with everything else blanked out. Offsets are kept."""
    own = _FENCED.sub(_blank, straighten(text))
    own = _FOREIGN_LINE.sub(_blank, own)
    own = _QUOTED.sub(_hide, own)
    for language in languages():
        own = language["own_quote"].sub(_hide, own)
    return own[: _find_end(own.rstrip())].ljust(len(text))


def _find_end(own: str) -> int:
    """Where the user stops speaking for themselves."""
    ends = [len(own), _find_transcript(own)]
    for language in languages():
        if language["hands_back"].search(own) or language["retracts"].search(own):
            return 0
        if handover := language["hands_over"].search(own):
            ends.append(handover.start())
    return min(ends)


def _find_transcript(own: str) -> int:
    """A label that opens two lines is a speaker's name."""
    first_seen: dict[str, int] = {}
    for label in _SPEAKER.finditer(own):
        if label[0] in first_seen:
            return min(first_seen.values())
        first_seen[label[0]] = label.start()
    return len(own)


def _blank(found: re.Match[str]) -> str:
    return "\n" * len(found[0])


def _hide(found: re.Match[str]) -> str:
    return found[0][0] + HIDDEN * (len(found[0]) - 2) + found[0][-1]
