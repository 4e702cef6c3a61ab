"""Holds what the readers of chat exports share, and plain `{"messages": [{"role", "content"}]}` chats."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from memories.language.text import clean, one_line, shorten
from memories.models.conversations import MAX_CONTENT
from memories.redaction import mask, mask_secrets
from memories.writing.conversations import MAX_TITLE
from memories.writing.messages import MAX_BATCH
from privacy.importing.readers.dates import DateReader
from privacy.importing.readers.entries import keyword
from privacy.importing.records import Chat, ImportedTurn, Record, Skip

Node = Mapping[str, Any]

_PIECE_CHARACTERS = 200_000


class Heading(NamedTuple):
    product: str
    id: Any
    title: Any
    created_at: datetime | None
    place: int


def as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def join_text(parts: Any) -> str:
    """Returns a string, or the text among a list of strings and typed blocks."""
    if isinstance(parts, str):
        return parts
    texts = [
        part.get("text") if isinstance(part, dict) and keyword(part.get("type")) == "text" else part
        for part in as_list(parts)
    ]
    return "\n\n".join(text for text in texts if isinstance(text, str) and text.strip())


def follow_parents(nodes: Mapping[str, Node], leaf: str, parent_of: Callable[[Node], Any]) -> list[str]:
    """Returns the ids from the root down to `leaf`. A damaged file may hold a loop."""
    path = dict[str, None]()
    while leaf in nodes and leaf not in path:
        path[leaf] = None
        leaf = str(parent_of(nodes[leaf]))
    return list(reversed(path))


def make_chat(heading: Heading, read: list[ImportedTurn | str]) -> Iterator[Record]:
    """`read` holds a turn for each message that is kept, and a reason for each that is not."""
    for reason, count in Counter(each for each in read if isinstance(each, str)).items():
        yield Skip(reason=reason, count=count, place=heading.place)
    turns = list(_tidy([each for each in read if isinstance(each, ImportedTurn)], heading.created_at))
    if not turns:
        yield Skip(reason="empty", place=heading.place)
        return
    title = one_line(clean(heading.title)) if isinstance(heading.title, str) else ""
    chat = Chat(
        external_id=_identify(heading, turns),
        # Masked before it is cut, or half a number would pass.
        title=shorten(mask(title[:2000]).text, MAX_TITLE) if len(title) > MAX_TITLE else title,
        created_at=heading.created_at or turns[0].created_at,
        turns=[],
        place=heading.place,
    )
    yield from _in_pieces(chat, turns)


def read_plain_chat(chat: Node, place: int, dates: DateReader) -> Iterator[Record]:
    read = list[ImportedTurn | str]()
    for message in map(as_object, chat["messages"]):
        said_at = dates.read_leniently(message.get("created_at"), place)
        if (role := keyword(message.get("role"))) in ("user", "assistant"):
            read.append(make_turn(role, join_text(message.get("content")), said_at))
        else:
            read.append("not_a_turn")
    created_at = dates.read_leniently(chat.get("created_at"), place)
    yield from make_chat(Heading("chat", chat.get("id"), chat.get("title"), created_at, place), read)


def make_turn(role: str, text: str, said_at: datetime | None) -> ImportedTurn | str:
    text = clean(text).strip()
    return ImportedTurn(role=role, content=text, created_at=said_at) if text else "empty"


def _identify(heading: Heading, turns: list[ImportedTurn]) -> str:
    """With no id in the file, a conversation is known by its start time and first words, or else by all."""
    known_by = turns[:1] if heading.created_at else turns
    # Of the masked text, so that a secret cannot be guessed from the digest.
    identity = heading.id or [heading.created_at, *(mask_secrets(turn.content).text for turn in known_by)]
    return f"{heading.product}:{hashlib.sha256(str(identity).encode()).hexdigest()[:32]}"


def _tidy(turns: list[ImportedTurn], said_at: datetime | None) -> Iterator[ImportedTurn]:
    """A turn with no time takes the one before it, and one too long for a message becomes several."""
    for turn in turns:
        said_at = turn.created_at or said_at
        text = turn.content if len(turn.content) <= MAX_CONTENT else mask_secrets(turn.content).text
        for start in range(0, len(text), MAX_CONTENT):
            if (piece := text[start : start + MAX_CONTENT]).strip():
                yield ImportedTurn(role=turn.role, content=piece, created_at=said_at)


def _in_pieces(chat: Chat, turns: list[ImportedTurn]) -> Iterator[Chat]:
    start = size = 0
    for end, turn in enumerate(turns, 1):
        size += len(turn.content)
        if end == len(turns) or end - start == MAX_BATCH or size >= _PIECE_CHARACTERS:
            yield chat.model_copy(update={"start": start, "turns": turns[start:end]})
            start, size = end, 0
