"""Removes the reasoning that some models write ahead of their answer."""

import re

_OPENINGS = ("<think>", "<thinking>", "<thought>", "<reasoning>")
# Between backticks, a closing tag is being talked about.
_CLOSING = re.compile(r"(?<!`)</(?:think|thinking|thought|reasoning)>(?!`)")


def has_unopened_reasoning(text: str) -> bool:
    """Some chat templates put the opening tag in the prompt, so that only the closing one comes back."""
    closing = _CLOSING.search(text)
    before = text[: closing.start()] if closing else ""
    return bool(closing) and not any(tag in before for tag in _OPENINGS) and before.count("```") % 2 == 0


def without_reasoning(text: str) -> str:
    if not (text.lstrip().startswith(_OPENINGS) or has_unopened_reasoning(text)):
        return text
    closing = _CLOSING.search(text)
    return text[closing.end() :].lstrip() if closing else ""


class ReasoningFilter:
    """Drops leading reasoning from a stream, wherever the pieces happen to split.

    Reasoning with no opening tag looks like an answer until it closes. With `unopened`, all is held until then.
    """

    def __init__(self, *, unopened: bool) -> None:
        self._held = ""
        self._unopened = unopened
        self._passing = False

    def feed(self, piece: str) -> str:
        if self._passing:
            return piece
        self._held = (self._held + piece).lstrip()
        if self._unopened or self._held.startswith(_OPENINGS):
            if not (closing := _CLOSING.search(self._held)):
                return ""
            self._held, self._unopened = self._held[closing.end() :].lstrip(), False
        if any(tag.startswith(self._held) for tag in _OPENINGS):
            return ""
        self._passing = True
        piece, self._held = self._held, ""
        return piece

    def finish(self) -> str:
        return without_reasoning(self._held)
