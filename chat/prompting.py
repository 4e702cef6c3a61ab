"""What the chat page, the REST API and the OpenAI endpoint share in asking a provider for a reply."""

from collections.abc import Sequence

from memories.errors import REFUSED, ProviderError, Refusal
from memories.models import Conversation, JournalNote, Memory, Message
from memories.models.conversations import MAX_CONTENT
from memories.providers.base import Quote, Received, Reply
from memories.providers.choice import provider_for
from memories.recall.context import Context
from memories.recall.prompt import Line
from memories.vaults.access import Access
from memories.vaults.sections import Section
from memories.vaults.usage import tally_call
from memories.writing.messages import NewMessage
from memories.writing.set_aside import Sent, set_aside_refused

# Leaving one refused text out can make room for another.
MAX_TRIES = 3


def recalled_quotes(context: Context) -> list[Quote]:
    lines = {line.id: line for line in context.lines}
    return [Quote(hit.type, hit.id, lines[hit.id].text, hit.created_at) for hit in context.recalled]


def shown_lines(reply: Reply, context: Context | None) -> list[Line]:
    """A model is shown the whole context. A reply without one uses only what it quotes."""
    lines = context.lines if context else []
    if reply.quoted is None:
        return lines
    by_id = {line.id: line for line in lines}
    return [
        by_id.get(quote.id) or Line(Section.MEMORIES, quote.type, quote.id, quote.text, "", quote.said_at)
        for quote in reply.quoted
    ]


def as_message(
    reply: Reply, context: Context | None, received: Received, state: str, cause: str
) -> NewMessage:
    cause = cause or ("set_aside" if context and context.is_incomplete else "")
    text, is_echo = received.text[:MAX_CONTENT], reply.quoted is not None
    return NewMessage(Message.Role.ASSISTANT, text, state=state, cause=cause, echo=is_echo)


def count_reply(access: Access, received: Received, cause: str) -> None:
    if usage := received.usage:
        tally_call(access.vault, "reply", usage.tokens_in, usage.tokens_out, cause)


def is_refused_outright(error: ProviderError, received: Received) -> bool:
    return error.cause in REFUSED and not received.pieces


def set_aside_in(access: Access, context: Context | None, cause: str) -> bool:
    """After a refusal, returns whether part of the context was to blame, so that asking without it may work."""
    records = [*context.window, *_records(access, context.lines)] if context else []
    try:
        return set_aside_refused(access, provider_for(access.space), records, cause)
    except Refusal:
        # The caller reports the first failure, which is the one that the user met.
        return False


def _records(access: Access, lines: Sequence[Line]) -> list[Sent]:
    ids = [line.id for line in lines]
    tables = (Memory, Message, JournalNote, Conversation)
    return [record for table in tables for record in table.objects.filter(vault=access.vault, id__in=ids)]
