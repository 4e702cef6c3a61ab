"""Applies the operator's own patterns: `settings.REDACTION_PATTERNS`, a type to a list of regular expressions."""

import re
from collections.abc import Iterator

from django.conf import settings

from memories.redaction.folding import BLANK, fold
from memories.redaction.types import CONTACT_TYPES, SECRET_TYPES, Span

_TYPES = SECRET_TYPES + CONTACT_TYPES
# ASCII classes, because otherwise `\b` sees no boundary between a Chinese character and a code.
_FLAGS = re.ASCII


def find_operator_spans(text: str) -> Iterator[Span]:
    patterns: dict[str, list[str]] = getattr(settings, "REDACTION_PATTERNS", {})
    if not patterns:
        return
    folded = fold(text)
    for type, expressions in patterns.items():
        for expression in expressions:
            pattern = re.compile(expression, _FLAGS)
            group = "value" if "value" in pattern.groupindex else 0
            # Both spellings: the pattern may name a full-width character, or expect none.
            for found in (*pattern.finditer(folded), *pattern.finditer(text)):
                start, end = found.span(group)
                if folded[start:end].strip(BLANK):
                    yield Span(start, end, type)


def check_patterns() -> list[str]:
    """Returns one line for each fault in the setting."""
    patterns = getattr(settings, "REDACTION_PATTERNS", {})
    if not isinstance(patterns, dict):
        return ['Redaction patterns must be a JSON object, such as {"secret": ["EMP-[0-9]{6}"]}.']
    faults = []
    for type, expressions in patterns.items():
        if type not in _TYPES:
            faults.append(f"Unknown redaction type {type!r}. Use one of: {', '.join(_TYPES)}.")
        elif not isinstance(expressions, list) or not all(isinstance(each, str) for each in expressions):
            faults.append(f"The redaction patterns for {type!r} must be a list of strings.")
        else:
            faults += [fault for each in expressions if (fault := _check_expression(type, each))]
    return faults


def _check_expression(type: str, expression: str) -> str | None:
    try:
        pattern = re.compile(expression, _FLAGS)
    except (re.error, ValueError, OverflowError) as error:
        return f"The redaction pattern {expression!r} for {type!r} is not a regular expression: {error}."
    if pattern.fullmatch(""):
        return f"The redaction pattern {expression!r} for {type!r} matches empty text."
    return None
