"""Defines what the server takes and returns. Ids are UUIDs and times are ISO 8601, both as strings."""

from typing import Any, NotRequired, TypedDict


class Turn(TypedDict):
    role: str
    content: str
    name: NotRequired[str]
    created_at: NotRequired[str]


class Message(TypedDict):
    id: str
    role: str
    content: str
    name: str
    created_at: str


class Conversation(TypedDict):
    id: str
    title: str


class Source(TypedDict):
    message_id: str | None
    quote: str


class Details(TypedDict, total=False):
    kind: str
    key: str
    scope: str
    pinned: bool
    expires_at: str
    metadata: dict[str, Any]


class Memory(TypedDict):
    id: str
    text: str
    kind: str
    origin: str
    key: str | None
    status: str
    scope: str
    space: str
    confidence: float
    pinned: bool
    stated_at: str
    occurred_at: str | None
    expires_at: str | None
    metadata: dict[str, Any]
    sources: list[Source]


class Hit(TypedDict):
    type: str
    id: str
    text: str
    score: float
    created_at: str


class Context(TypedDict):
    messages: list[Turn]
    recalled: list[Hit]
    tokens: int


class Status(TypedDict):
    pending: int
    failed: int


class Receipt(TypedDict):
    id: str
    status: str
    removed: dict[str, int]
    remaining: int
