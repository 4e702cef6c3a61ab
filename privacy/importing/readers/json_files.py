"""Reads JSON files: our own export, or a mix of conversations and memories, each known by its shape."""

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
from privacy.importing.records import Listed, Record, Skip

_WRAPPERS = ("conversations", "results", "memories", "data", "items")
_MAX_PROFILE = 1000


def read_json(file: TextFile) -> Iterator[Record]:
    if vault := find_own_vault(file):
        yield from read_own(file, vault)
        return
    dates = DateReader(lambda: _all_dates(file))
    profile = dict[str, Listed]()
    for place, element in enumerate(_elements(file), 1):
        for record in _read_element(element, place, dates):
            # ChatGPT repeats the profile in every conversation. Each sentence is kept once, as last seen.
            if (
                isinstance(record, Listed)
                and isinstance(element, dict)
                and "mapping" in element
                and len(profile) < _MAX_PROFILE
            ):
                profile[record.text] = max(profile.get(record.text, record), record, key=_when)
            else:
                yield record
    yield from profile.values()


def _when(listed: Listed) -> float:
    return listed.stated_at.timestamp() if listed.stated_at else 0


def _elements(file: TextFile) -> Iterator[Any]:
    was_wrapped = False
    for name, value in walk_json(file, _WRAPPERS):
        # After a wrapper's list comes the rest of the wrapper, which is no record.
        if name or not (was_wrapped or value == {}):
            yield from _unwrap(value)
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
    for element in _elements(file):
        if isinstance(element, dict):
            yield from (each for name, each in element.items() if field_for(name).endswith("_at"))
