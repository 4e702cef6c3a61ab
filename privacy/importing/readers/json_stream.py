"""Reads JSON of any size, one record at a time, with bounds on a record's size and depth."""

import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from typing import IO, Any

import ijson  # type: ignore[import-untyped]

from privacy.importing import limits
from privacy.importing.readers.encodings import TextFile
from privacy.importing.report import Unreadable

Events = Iterator[tuple[str, Any]]

# Chat products cut titles in the middle of an emoji, and the parser refuses half a surrogate pair.
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE | re.ASCII)
_HUGE = Decimal("1e300")


class _Source:
    """Feeds the parser UTF-8, and counts what it has read since the last record."""

    def __init__(self, text: IO[str]) -> None:
        self.text, self.held, self.spent = text, "", 0

    def read(self, size: int) -> bytes:
        ready = ""
        while size and not ready:
            more = self.text.read(size)
            self.spent += len(more)
            if self.spent > limits.MAX_RECORD:
                raise Unreadable("record_too_large")
            # Cut only where no escape can be in progress.
            cut = max(map(more.rfind, '" ,\n')) + 1
            if more and not cut:
                self.held += more
                continue
            ready, self.held = self.held + more[:cut], more[cut:]
            if not more:
                break
        return _ESCAPE.sub(lambda found: "\ufffd" if found[1] else found[0], ready).encode()


def walk_json(file: TextFile, lists: Collection[str]) -> Iterator[tuple[str, Any]]:
    """Yields each element of a top-level array, under "". Of a top-level object: each element of the arrays
    named in `lists`, under that name, then what is left of the object, under "". JSON Lines work too.
    """
    count = 0
    with file.open() as text:
        source = _Source(text)
        try:
            for found in _walk(ijson.basic_parse(source, multiple_values=True), lists):
                source.spent, count = 0, count + 1
                yield found
        except (ijson.JSONError, ArithmeticError, ValueError) as error:
            if isinstance(error, UnicodeError):
                raise
            # The parser's own message quotes the file.
            raise Unreadable("broken_json", count + 1) from None


def read_header(file: TextFile, names: Collection[str], lists: Collection[str]) -> dict[str, Any]:
    """Reads the named fields of the top-level object, wherever in it they stand."""
    header = {}
    for name, value in walk_json(file, [*names, *lists]):
        if name in names:
            header[name] = value
        is_foreign = isinstance(value, dict) and ("mapping" in value or "chat_messages" in value)
        if not name or is_foreign or len(header) == len(names):
            break
    return header


def _walk(events: Events, lists: Collection[str]) -> Iterator[tuple[str, Any]]:
    for event, value in events:
        if event == "start_array":
            yield from _elements(events, "")
        elif event == "start_map":
            yield from _fields(events, lists)
        else:
            yield "", value


def _elements(events: Events, name: str) -> Iterator[tuple[str, Any]]:
    for event, value in events:
        if event == "end_array":
            return
        yield name, _build(events, event, value, 2)


def _fields(events: Events, lists: Collection[str]) -> Iterator[tuple[str, Any]]:
    rest = {}
    for event, name in events:
        if event == "end_map":
            break
        event, value = next(events)
        if name.lower() not in lists:
            rest[name] = _build(events, event, value, 2)
        elif event == "start_array":
            yield from _elements(events, name.lower())
        else:
            yield name.lower(), _build(events, event, value, 2)
    yield "", rest


def _build(events: Events, event: str, value: Any, depth: int) -> Any:
    if event not in ("start_map", "start_array"):
        return float(max(min(value, _HUGE), -_HUGE)) if isinstance(value, Decimal) else value
    if depth > limits.MAX_DEPTH:
        raise Unreadable("too_deep")
    if event == "start_array":
        array = []
        while (step := next(events))[0] != "end_array":
            array.append(_build(events, *step, depth + 1))
        return array
    fields = {}
    while (step := next(events))[0] != "end_map":
        fields[step[1]] = _build(events, *next(events), depth + 1)
    return fields
