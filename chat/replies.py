"""Answering a user's message, for the chat page and the API alike.

The question is stored before anything can fail. The reply is stored once, whole or as far as it got,
under the fence. While the provider talks, no database connection is held.
"""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace

from asgiref.sync import sync_to_async
from django.db import connection
from django.utils.translation import gettext

from chat import commands
from chat.local_replies import local_reply, offer_reply, remembered_reply
from memories import jobs
from memories.access import Access, Permission, find
from memories.errors import Clash, Fenced, NotFound, ProviderError
from memories.fence import fenced, locked
from memories.forgetting.erase import remove_messages
from memories.language.text import checked
from memories.learning import local
from memories.models import Conversation, Job, Memory, Message
from memories.providers import chat
from memories.recall.context import build_context
from memories.recall.hits import Hit
from memories.recall.prompt import Line
from memories.recall.recalls import record_recalls
from memories.recall.sections import Section
from memories.redaction import mask_secrets
from memories.transcript import MAX_CONTENT, NewMessage, add_messages


@dataclass
class Exchange:
    access: Access
    conversation: Conversation
    question: Message
    # What goes to the provider; or, where none is needed, the reply itself.
    prompt: list[chat.Turn] = field(default_factory=list)
    ready: str = ""
    recalled: list[Hit] = field(default_factory=list)
    shown: list[Line] = field(default_factory=list)
    offer: commands.Offer | None = None
    # Set when the stream has ended, however it ended, unless the conversation has gone.
    reply: Message | None = None


def ask(access: Access, conversation: Conversation, content: str) -> Exchange:
    """Stores the user's message and prepares its reply."""
    access.require(Permission.READ)
    access = access.within(conversation.space)
    content = checked(content, "content", MAX_CONTENT)
    offer = _offer(access, conversation, mask_secrets(content).text)
    # "Forget that I smoke" must not itself be indexed or learned.
    [question] = add_messages(
        access, conversation, [NewMessage(Message.Role.USER, content, echo=bool(offer))]
    )
    return _prepare(access, conversation, question, offer)


def ask_again(access: Access, conversation: Conversation) -> Exchange:
    """Answers the last user message anew, in place of a reply that failed or was stopped."""
    access.require(Permission.WRITE)
    access = access.within(conversation.space)
    with locked(access.vault) as vault:
        question = conversation.messages.filter(role=Message.Role.USER).order_by("position").last()
        if question is None or question.sealed:
            raise Clash(gettext("There is no message to answer again."))
        replies = conversation.messages.filter(position__gt=question.position)
        if replies.filter(state=Message.State.COMPLETE).exists():
            raise Clash(gettext("That message has been answered."))
        remove_messages(vault, replies)
    return _prepare(access, conversation, question, _offer(access, conversation, question.content))


async def stream_reply(exchange: Exchange) -> AsyncGenerator[str]:
    """Raises ProviderError or Fenced once the failure is stored. Closing it early stores a stopped reply."""
    if exchange.ready:
        await sync_to_async(_finish)(exchange, exchange.ready, Message.State.COMPLETE)
        yield exchange.ready
        return
    await sync_to_async(release_connection)()
    pieces, usage = list[str](), chat.Usage()
    state, cause = Message.State.STOPPED, ""
    try:
        async with aclosing(chat.stream_reply(exchange.prompt, usage)) as stream:
            async for piece in stream:
                pieces.append(piece)
                yield piece
        state = Message.State.COMPLETE
    except ProviderError as error:
        state, cause = Message.State.FAILED, error.cause
        raise
    finally:
        # Shielded, because a browser that leaves cancels this task.
        await asyncio.shield(sync_to_async(_finish)(exchange, "".join(pieces), state, cause, usage))


def release_connection() -> None:
    """Back to the pool, or each slow stream would hold one."""
    if not connection.in_atomic_block:
        connection.close()


def save_reply(access: Access, conversation: Conversation, reply: NewMessage, shown: list[Line]) -> Message:
    """Under the fence: `access` must be older than the context that the reply was made from."""
    memories = [line.id for line in shown if line.type == "memory"]
    # Once unshared, a teammate's memory must not come back through a reply that repeated it.
    borrowed = len(memories) > Memory.objects.filter(id__in=memories, vault=access.vault).count()
    with fenced(access.vault):
        [message] = add_messages(access, conversation, [replace(reply, echo=reply.echo or borrowed)])
        record_recalls(access, shown, message)
    return message


def _offer(access: Access, conversation: Conversation, content: str) -> commands.Offer | None:
    return (
        None
        if conversation.temporary
        else commands.find_offer(access, conversation, local.parse_command(content))
    )


def _prepare(
    access: Access, conversation: Conversation, question: Message, offer: commands.Offer | None
) -> Exchange:
    exchange = Exchange(access, conversation, question, offer=offer)
    if offer:
        exchange.ready = offer_reply(question, offer)
        exchange.shown = [
            Line(Section.MEMORIES, "memory", m.id, m.text, "", m.stated_at) for m in offer.memories
        ]
        exchange.recalled = [line.as_hit() for line in exchange.shown]
        return exchange
    context = build_context(access, question.content, conversation, before=question.position)
    command = local.parse_command(question.content)
    noted = commands.remember(access, question, command) if command and question.is_on_record else []
    if chat.is_connected():
        exchange.prompt = context.with_query(question.content)
        exchange.recalled, exchange.shown = context.recalled, context.lines
    elif noted:
        exchange.ready = remembered_reply(question, (memory.text for memory in noted))
    else:
        exchange.ready, exchange.shown = local_reply(access, question, context)
        exchange.recalled = [line.as_hit() for line in exchange.shown]
    return exchange


def _finish(
    exchange: Exchange, text: str, state: str, cause: str = "", usage: chat.Usage | None = None
) -> None:
    access, conversation = exchange.access, exchange.conversation
    reply = NewMessage(
        Message.Role.ASSISTANT, text[:MAX_CONTENT], state=state, cause=cause, echo=bool(exchange.ready)
    )
    if usage:
        chat.count_call(access.vault, "reply", usage, cause)
    try:
        with fenced(access.vault):
            note_refusal(exchange.question, state, cause)
            exchange.reply = save_reply(access, conversation, reply, exchange.shown)
            if exchange.offer:
                exchange.reply.recalls.update(section=exchange.offer.verb)
    except Fenced:
        # The text may hold what was erased. An empty failed reply takes its place, and offers a retry.
        with suppress(Fenced, NotFound):
            cut = NewMessage(Message.Role.ASSISTANT, "", state=Message.State.FAILED, cause="erased")
            [exchange.reply] = add_messages(access, find(access.conversations(), conversation.id), [cut])
        if state != Message.State.STOPPED:
            raise


def note_refusal(question: Message, state: str, cause: str) -> None:
    rows = Message.objects.filter(id=question.id)
    if cause == "moderated":
        rows.update(state=Message.State.REFUSED, to_index=False, learning=Message.Learning.DONE)
        question.passages.all().delete()
        question.mentions.all().delete()
    elif state == Message.State.COMPLETE and question.state == Message.State.REFUSED:
        rows.update(state=Message.State.COMPLETE)
        if rows.on_record().update(to_index=True, learning=Message.Learning.WAITING):
            jobs.schedule(question.vault, Job.Kind.INDEX)
            jobs.schedule(question.vault, Job.Kind.LEARN, question.conversation_id)
