"""Conversations that an app knows by a name of its own, such as a session's or a thread's id."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.crypto import salted_hmac

from memories.access import Access
from memories.fence import locked
from memories.language.text import checked
from memories.models import Conversation
from memories.transcript import start_conversation

MAX_NAME = 255


def conversations_named(access: Access, name: str) -> QuerySet[Conversation]:
    """A conversation's own id names it too."""
    named = Q(external_id=_external_id(access, name))
    with suppress(ValueError):
        named |= Q(id=UUID(name))
    return access.conversations().filter(named)


def open_named(access: Access, name: str, **details: Any) -> Conversation:
    """The conversation of that name, made on first use with `start_conversation`'s details."""
    with locked(access.vault):
        found = conversations_named(access, name).first()
        return found or start_conversation(access, external_id=_external_id(access, name), **details)


def keyed_digest(access: Access, text: str) -> str:
    """Keyed, so that nobody can test a guess at the text, and different in each vault."""
    return salted_hmac(f"thread:{access.vault.id}", text, algorithm="sha256").hexdigest()


def _external_id(access: Access, name: str) -> str:
    return "named:" + keyed_digest(access, checked(name, "thread", MAX_NAME))
