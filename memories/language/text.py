"""Plain operations on people's text."""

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
# Signs that change a word's meaning stay: C, C++ and C# differ, and so do 1.5, -1.5 and 15.
_TRIVIA = re.compile(r"(?!(?<=\d)[.:/](?=\d)|-(?=\d))[\s.,;:!?'\"`()\-/、。“”‘’「」…]")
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
    """The text as it can be stored, or a refusal that names the field."""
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
    """The stretches of text that remain. If nothing is unwanted, that is the text itself."""
    runs = [(gone, "".join(run)) for gone, run in groupby(clauses(text), key=unwanted)]
    if not any(gone for gone, _ in runs):
        return [text]
    stretches = (trim_clause(run) for gone, run in runs if not gone)
    return [stretch for stretch in stretches if _WORD.search(stretch)]


def trim_clause(clause: str) -> str:
    return _LEAD_IN.sub("", clause.strip(" ,，;；\n"))


def words(text: str) -> str:
    """Folded, with one space between words, around each Chinese character and at both ends.

    One text holds another, as whole words, exactly when this form of it holds that form of the other.
    """
    return f" {' '.join(_WORD.findall(fold(text)))} "


def holds(text: str, phrase: str) -> bool:
    return words(phrase) in words(text)
