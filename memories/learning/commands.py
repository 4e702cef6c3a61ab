"""Carries out "remember…" and "don't remember this", however the message arrived."""

from dataclasses import replace

from django.db.models import Q

from memories.language.commands import Command
from memories.language.statements import MAX_TEXT
from memories.language.text import shorten
from memories.learning.extract import check
from memories.learning.forgotten import without_forgotten
from memories.models import Mention, Message, Passage
from memories.providers.base import Said
from memories.providers.local.intents import intent_of
from memories.providers.local.reading import describe, try_reading
from memories.redaction import mask
from memories.vaults.access import Access
from memories.vaults.locking import erasing, unless_erased
from memories.writing.invalidation import rewrite_retellings
from memories.writing.proposals import proposals_from
from memories.writing.reconcile import store


def obey(access: Access, message: Message, said: Said, *, bulk: bool) -> bool:
    """Returns whether the message may still be learned from."""
    command = intent_of(said).command
    if command and command.verb == "remember":
        _remember(access, message, said, command, bulk=bulk)
    elif command and command.verb == "private":
        _take_off_record(access, message)
    return not (command and command.verb in ("private", "forget"))


def remember_if_asked(access: Access, message: Message, said: Said, command: Command | None) -> None:
    if command and command.verb == "remember" and message.is_on_record:
        _remember(access, message, said, command)


def _remember(access: Access, message: Message, said: Said, command: Command, *, bulk: bool = False) -> None:
    """Needs no chat model, so it works at once and during an outage."""
    statements = [check(each, each.statement.quote, said) for each in try_reading(said)]
    if not statements and (rest := mask(command.rest, access.vault.allowed_types).text):
        statements = [replace(describe(shorten(rest, MAX_TEXT), said.said_at), quote=rest)]
    certain = [(message, replace(statement, confidence=1.0)) for statement in statements]
    proposals = proposals_from(access, without_forgotten(access, certain))
    with unless_erased(access.vault):
        for proposal in proposals:
            store(access, proposal, bulk=bulk)


def _take_off_record(access: Access, message: Message) -> None:
    """Takes a message that was stored unread, as in an import. Its reply is likely to repeat it."""
    reply = Q(position=message.position + 1, role=Message.Role.ASSISTANT)
    exchange = Message.objects.filter(Q(id=message.id) | reply, conversation_id=message.conversation_id)
    with unless_erased(access.vault), erasing(access.vault) as vault:
        for model in (Passage, Mention):
            model.objects.filter(message__in=exchange).delete()
        rewrite_retellings(vault, list(exchange))
        exchange.update(off_record=True, to_index=False, to_name=False)
