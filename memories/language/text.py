"""Defines plain operations on people's text."""

import hashlib
import re
import unicodedata
from collections.abc import Callable
from itertools import groupby
from typing import Any

from django.utils.translation import gettext

from memories.errors import Invalid

_SURROGATE = re.compile("[\ud800-\udfff]")
_CHINESE = re.compile("[\u3400-\u9fff]")
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+[+#]*")
_SENTENCE_END = re.compile(r"(?<=[。！？；\n])|(?<=[.!?;])(?=\s)")
_CLAUSE_END = re.compile(r"(?<=[。！？；，\n])|(?<=[.!?;,])(?=\s)|(?=\s(?:and|but)\s)|(?=而且|但是|并且)")
_LEAD_IN = re.compile(r"^(?:and |but |而且|但是|并且)")
# Signs that change a word's meaning stay: C, C++ and C# differ, and so do 1.5, -1.5 and 15, or A and A-.
_TRIVIA = re.compile(r"(?!(?<=\d)[.:/](?=\d)|-(?=\d)|(?<=[a-z])-(?![\w-]))[\s.,;:!?'\"`()\-/、。“”‘’「」…]")
MAX_NESTING = 20


def clean(text: str) -> str:
    """Postgres stores neither NUL nor half a surrogate pair."""
    return _SURROGATE.sub("\ufffd", text.replace("\0", ""))


def clean_json(value: Any, depth: int = 0) -> Any:
    if depth > MAX_NESTING:
        raise Invalid(gettext("JSON may be nested at most %(limit)d deep.") % {"limit": MAX_NESTING})
    if isinstance(value, dict):
        return {clean(key): clean_json(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list):
        return [clean_json(inner, depth + 1) for inner in value]
    if isinstance(value, float) and value - value != 0:
        raise Invalid(gettext("JSON numbers must be finite."))
    return clean(value) if isinstance(value, str) else value


def checked(text: str, field: str, limit: int, *, required: bool = True) -> str:
    """Returns the text as it can be stored, or raises an error that names the field."""
    if len(text) > limit:
        raise Invalid(
            gettext("%(field)s is longer than %(limit)d characters.") % {"field": field, "limit": limit}
        )
    text = clean(text)
    if required and not text.strip():
        raise Invalid(gettext("%(field)s is empty.") % {"field": field})
    return text


def one_line(text: str) -> str:
    return " ".join(text.split())


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def fingerprint(text: str) -> str:
    return hashlib.blake2b(_TRIVIA.sub("", fold(text)).encode(), digest_size=16).hexdigest()


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def is_chinese(text: str) -> bool:
    return _CHINESE.search(text) is not None


def sentences(text: str) -> list[str]:
    """Pieces that join back into the text."""
    return [piece for piece in _SENTENCE_END.split(text) if piece]


def clauses(text: str) -> list[str]:
    """Pieces that join back into the text."""
    return [piece for piece in _CLAUSE_END.split(text) if piece]


def without_clauses(text: str, unwanted: Callable[[str], bool]) -> list[str]:
    """Returns the stretches of text that remain. If nothing is unwanted, that is the text itself."""
    runs = [(gone, "".join(run)) for gone, run in groupby(clauses(text), key=unwanted)]
    if not any(gone for gone, _ in runs):
        return [text]
    stretches = (trim_clause(run) for gone, run in runs if not gone)
    return [stretch for stretch in stretches if _WORD.search(stretch)]


def trim_clause(clause: str) -> str:
    return _LEAD_IN.sub("", clause.strip(" ,，;；\n"))


def words(text: str) -> str:
    """Folds the text, with one space between words, around each Chinese character and at both ends.

    One text holds another, as whole words, exactly when this form of it holds that form of the other.
    """
    return f" {' '.join(_WORD.findall(fold(text)))} "


def holds(text: str, phrase: str) -> bool:
    return words(phrase) in words(text)


def is_mostly_chinese(text: str) -> bool:
    """Chinese borrows English words freely, and "I play Go (围棋)" is still English."""
    found = _WORD.findall(text)
    return 2 * sum(map(is_chinese, found)) > len(found)


def is_translated(text: str, original: str) -> bool:
    """Detects a translation between Chinese and another language, either way."""
    if is_mostly_chinese(original):
        return not is_chinese(text)
    return is_mostly_chinese(text) and not is_chinese(original)


def find_quote(quote: str, text: str) -> re.Match[str] | None:
    """Finds where the text has the quote, whatever was done to its case, spacing and punctuation."""
    pieces = re.findall(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+", quote[:1000])
    if not pieces:
        return None
    if exact := re.search(rf"(?<![A-Za-z0-9]){re.escape(quote.strip(' .。,，!！'))}(?![A-Za-z0-9+#-])", text):
        return exact
    pattern = r"\W{0,8}".join(map(re.escape, pieces))
    return re.search(
        rf"(?<![A-Za-z0-9])\[?{pattern}(?:\]|[+#]+|-(?!\w))?(?![A-Za-z0-9])", text, re.IGNORECASE
    )
