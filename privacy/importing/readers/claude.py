"""Reads Claude's export: conversations, flat or as trees, and the prose of `memories.json`."""

from collections.abc import Iterator

from privacy.importing.readers.conversations import (
    Heading,
    Node,
    as_list,
    as_object,
    follow_parents,
    join_text,
    make_chat,
    make_turn,
)
from privacy.importing.readers.dates import DateReader
from privacy.importing.readers.entries import keyword
from privacy.importing.readers.lists import read_prose
from privacy.importing.records import ImportedTurn, Record

_ROLES = {"human": "user", "user": "user", "assistant": "assistant"}


def read_claude(chat: Node, place: int, dates: DateReader) -> Iterator[Record]:
    messages = [as_object(message) for message in as_list(chat["chat_messages"])]
    branch = _current_branch(chat, messages)
    read: list[ImportedTurn | str] = ["other_branch"] * (len(messages) - len(branch))
    for message in branch:
        role = _ROLES.get(keyword(message.get("sender")))
        # `text` repeats the blocks, with the thinking and a notice for each tool call mixed in.
        text = join_text(message.get("content") or message.get("text"))
        said_at = dates.read_leniently(message.get("created_at"), place)
        read.append(make_turn(role, text, said_at) if role else "not_a_turn")
    created_at = dates.read_leniently(chat.get("created_at"), place)
    yield from make_chat(Heading("claude", chat.get("uuid"), chat.get("name"), created_at, place), read)


def read_claude_memories(memories: Node, place: int) -> Iterator[Record]:
    for text in (memories.get("conversations_memory"), *as_object(memories.get("project_memories")).values()):
        if isinstance(text, str):
            yield from read_prose(text, place)


def _current_branch(chat: Node, messages: list[dict[str, object]]) -> list[dict[str, object]]:
    nodes = {str(message.get("uuid")): message for message in messages}
    parents = [str(message.get("parent_message_uuid")) for message in messages]
    # In a tree every message names its parent, and only first messages name one that is not there.
    if not nodes.keys() & parents or len({parent for parent in parents if parent not in nodes}) > 1:
        return messages
    leaf = str(chat.get("current_leaf_message_uuid"))
    if leaf not in nodes:
        leaves = nodes.keys() - parents
        newest_first = [name for name in reversed(nodes) if name in leaves]
        leaf = max(newest_first, key=lambda name: str(nodes[name].get("created_at") or ""), default="")
    return [nodes[name] for name in follow_parents(nodes, leaf, lambda node: node.get("parent_message_uuid"))]
