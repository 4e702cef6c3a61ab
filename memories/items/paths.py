"""Reads the searchable text of a value, picked by LangGraph's paths: `a.b`, `a[0]`, `a[*].b`, `*`, `{a,b.c}`, `$`."""

import re
from collections.abc import Iterator, Sequence

from memories.recall.passages import split_text
from memories.redaction import JSON

_STEP = re.compile(r"\[[^\]]*\]|\{[^}]*\}|[^.\[{]+")
_POSITION = re.compile(r"\[(-?[0-9]{1,9})\]")


def searchable_texts(value: JSON, paths: Sequence[str] | None) -> list[str]:
    """Cuts them to the size of passages. With None, it takes all of the value."""
    parts = [value] if paths is None else [part for path in paths for part in _follow(value, path)]
    # Paths may overlap, and a text is indexed once however many lead to it.
    texts = dict.fromkeys("\n".join(_lines(part)) for part in {id(part): part for part in parts}.values())
    return [piece for text in texts for piece in split_text(text) if piece.strip()]


def _follow(value: JSON, path: str) -> list[JSON]:
    found = [value]
    for step in [] if path == "$" else _STEP.findall(path):
        found = [inner for outer in found for inner in _take(outer, step)]
    return found


def _take(value: JSON, step: str) -> list[JSON]:
    if isinstance(value, list):
        if position := _POSITION.fullmatch(step):
            return [value[int(position[1])]] if -len(value) <= int(position[1]) < len(value) else []
        return value if step in ("*", "[*]") else []
    if not isinstance(value, dict):
        return []
    if step.startswith("{"):
        paths = dict.fromkeys(filter(None, map(str.strip, step[1:-1].split(","))))
        return [part for path in paths for part in _follow(value, path)]
    return list(value.values()) if step == "*" else [value[step]] if step in value else []


def _lines(value: JSON, name: str = "") -> Iterator[str]:
    """A field's name goes with its text: "shoe size: 43" says more than "43"."""
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from _lines(inner, field.replace("_", " ")[:40])
    elif isinstance(value, list):
        for inner in value:
            yield from _lines(inner, name)
    elif value is not None:
        yield f"{name}: {value}" if name else str(value)
