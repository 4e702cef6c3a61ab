"""JSON files: our own export, or a mix of conversations and memories, each known by its shape."""

from collections.abc import Iterator
from typing import Any

from privacy.importing.readers.chatgpt import read_chatgpt
from privacy.importing.readers.claude import read_claude, read_claude_memories
from privacy.importing.readers.conversations import read_plain_chat
from privacy.importing.readers.dates import DateReader
from privacy.importing.readers.encodings import TextFile
from privacy.importing.readers.entries import field_for, read_entry
from privacy.importing.readers.json_stream import walk_json
from privacy.importing.readers.own import find_own_vault, read_own
from privacy.importing.records import Record, Skip

_WRAPPERS = ("conversations", "results", "memories", "data", "items")


def read_json(file: TextFile) -> Iterator[Record]:
    if vault := find_own_vault(file):
        yield from read_own(file, vault)
        return
    dates = DateReader(lambda: _all_dates(file))
    place, was_wrapped = 0, False
    for name, value in walk_json(file, _WRAPPERS):
        # After a wrapper's list comes the rest of the wrapper, which is no record.
        if name or not (was_wrapped or value == {}):
            for element in _unwrap(value):
                place += 1
                yield from _read_element(element, place, dates)
        was_wrapped = bool(name)


def _unwrap(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return next((value[name] for name in _WRAPPERS if isinstance(value.get(name), list)), [value])
    return [value]


def _read_element(element: Any, place: int, dates: DateReader) -> Iterator[Record]:
    if isinstance(element, str):
        element = {"text": element}
    if not isinstance(element, dict):
        yield Skip(reason="unknown", place=place)
    elif "mapping" in element:
        yield from read_chatgpt(element, place, dates)
    elif "chat_messages" in element:
        yield from read_claude(element, place, dates)
    elif isinstance(element.get("messages"), list):
        yield from read_plain_chat(element, place, dates)
    elif "conversations_memory" in element or "project_memories" in element:
        yield from read_claude_memories(element, place)
    else:
        yield read_entry(element, place, dates)


def _all_dates(file: TextFile) -> Iterator[Any]:
    for _, value in walk_json(file, _WRAPPERS):
        for element in _unwrap(value):
            if isinstance(element, dict):
                yield from (each for name, each in element.items() if field_for(name).endswith("_at"))
