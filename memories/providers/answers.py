"""Reading what a model sent. Nothing is repaired: JSON that was cut off and mended looks like a true fact."""

import json
import re
from typing import TypeVar

from pydantic import BaseModel

from memories.errors import Invalid, ProviderError
from memories.language.text import clean_json

Answer = TypeVar("Answer", bound=BaseModel)

_OPEN, _CLOSE = "<think>", "</think>"
_OBJECT_START = re.compile(r'\{\s*["}]')


def parse_answer(text: str, shape: type[Answer]) -> Answer:
    """The last JSON object, after any reasoning, drafts or code fences."""
    text = text.rpartition(_CLOSE)[2]
    if not text.strip() or text.lstrip().startswith(_OPEN):
        raise ProviderError("empty")
    try:
        return shape.model_validate(clean_json(_last_object(text)))
    except (ValueError, RecursionError, Invalid):
        raise ProviderError("unreadable") from None


def _last_object(text: str) -> object:
    found, position = None, 0
    while start := _OBJECT_START.search(text, position):
        try:
            found, position = json.JSONDecoder().raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            # A broken object voids any draft before it. Whole ones inside it are only its parts.
            found, position = None, max(error.pos, start.end())
    return found


class ThinkingFilter:
    """Drops a leading <think> block from a stream, wherever the pieces happen to split."""

    def __init__(self) -> None:
        self._held = ""
        self._passing = False

    def feed(self, piece: str) -> str:
        if self._passing:
            return piece
        self._held = (self._held + piece).lstrip()
        if self._held.startswith(_OPEN):
            if _CLOSE not in self._held:
                return ""
            self._held = self._held.partition(_CLOSE)[2].lstrip()
        if _OPEN.startswith(self._held):
            return ""
        self._passing = True
        piece, self._held = self._held, ""
        return piece

    def finish(self) -> str:
        return "" if self._held.startswith(_OPEN) else self._held
