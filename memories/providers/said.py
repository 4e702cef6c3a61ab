"""Prepares stored messages for a provider: masked, without what a client added, and with the turns before."""

from collections.abc import Sequence
from dataclasses import replace

from memories.language.voice import without_injected
from memories.models import Message
from memories.providers.base import Said
from memories.redaction import mask
from memories.vaults.access import Access

EARLIER_TURNS = 6


def as_said(access: Access, message: Message) -> Said:
    text = mask(without_injected(message.unexpired_content), access.vault.allowed_types).text
    return Said(text, access.local_time(message.created_at), message.role, message.name, is_echo=message.echo)


def turns_around(messages: Sequence[Message], refused_by: str) -> list[Message]:
    """Returns the turns of one conversation from a little before the first of these messages up to the last."""
    positions = [message.position for message in messages]
    near = {position - back for position in positions for back in range(1, EARLIER_TURNS + 1)}
    turns = Message.objects.on_record().filter(conversation_id=messages[0].conversation_id, position__in=near)
    turns = turns.exclude(refused_by=refused_by).exclude(learning=Message.Learning.SET_ASIDE)
    return list(turns.order_by("position"))


def in_context(access: Access, messages: Sequence[Message], turns: Sequence[Message]) -> dict[Message, Said]:
    said = {message: as_said(access, message) for message in {*turns, *messages}}
    return {
        message: replace(
            said[message],
            earlier=[said[turn] for turn in turns if 0 < message.position - turn.position <= EARLIER_TURNS],
        )
        for message in sorted(messages, key=lambda message: message.position)
    }
