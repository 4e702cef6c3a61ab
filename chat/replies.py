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

from chat import commands, prompting
from memories import jobs
from memories.errors import Clash, Fenced, NotFound, ProviderError
from memories.forgetting.erase import remove_messages
from memories.language.commands import Command
from memories.language.text import checked
from memories.learning.commands import remember
from memories.models import Conversation, Job, Memory, Message
from memories.models.conversations import MAX_CONTENT
from memories.providers.base import Prompt, Received, Reply
from memories.providers.choice import provider_for
from memories.providers.local.intents import read_intent
from memories.providers.said import in_context, turns_around
from memories.recall.context import Context, build_context
from memories.recall.hits import Hit
from memories.recall.prompt import Line
from memories.recall.recalls import record_recalls
from memories.redaction import mask_secrets
from memories.vaults.access import Access, Permission, find
from memories.vaults.locking import fenced, locked
from memories.writing.messages import NewMessage, add_messages


@dataclass
class Exchange:
    access: Access
    conversation: Conversation
    question: Message
    command: Command | None
    is_retry: bool = False
    offer: commands.Offer | None = None
    context: Context | None = None
    pending: Reply = field(init=False)
    # Set when the stream has ended, however it ended, unless the conversation has gone.
    reply: Message | None = None

    @property
    def shown(self) -> list[Line]:
        return prompting.shown_lines(self.pending, self.context)

    @property
    def recalled(self) -> list[Hit]:
        if self.context and self.pending.quoted is None:
            return self.context.recalled
        return [line.as_hit() for line in self.shown]


def ask(access: Access, conversation: Conversation, content: str) -> Exchange:
    """Stores the user's message and prepares its reply."""
    access.require(Permission.READ)
    access = access.within(conversation.space)
    content = checked(content, "content", MAX_CONTENT)
    intent = read_intent(mask_secrets(content).text)
    new = NewMessage(Message.Role.USER, content, echo=intent.verb == "share", intent=intent)
    [question] = add_messages(access, conversation, [new])
    return _prepare(Exchange(access, conversation, question, intent.command))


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
    command = read_intent(question.content).command
    return _prepare(Exchange(access, conversation, question, command, is_retry=True))


async def stream_reply(exchange: Exchange) -> AsyncGenerator[str]:
    """Raises ProviderError or Fenced once the failure is stored. Closing it early stores a stopped reply."""
    received, state, cause = Received(), Message.State.STOPPED, ""
    try:
        for tries_left in reversed(range(prompting.MAX_TRIES)):
            await sync_to_async(release_connection)()
            try:
                async with aclosing(exchange.pending.stream(received)) as stream:
                    async for piece in stream:
                        yield piece
                break
            except ProviderError as error:
                may_recover = tries_left and prompting.is_refused_outright(error, received)
                if not (may_recover and await sync_to_async(_leave_out_refused)(exchange, error.cause)):
                    raise
        state = Message.State.COMPLETE
    except ProviderError as error:
        state, cause = Message.State.FAILED, error.cause
        raise
    finally:
        # Shielded, because a browser that leaves cancels this task.
        await asyncio.shield(sync_to_async(_finish)(exchange, received, state, cause))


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


def _prepare(exchange: Exchange) -> Exchange:
    access, question, command = exchange.access, exchange.question, exchange.command
    exchange.offer = commands.find_offer(access, exchange.conversation, command)
    if exchange.offer:
        exchange.pending = commands.offer_reply(question.content, exchange.offer)
        return exchange
    provider = provider_for(access.space)
    context = exchange.context = build_context(
        access, question.content, exchange.conversation, before=question.position, model=provider.name
    )
    said = in_context(access, [question], turns_around([question], provider.name))[question]
    if command and command.verb == "remember" and question.is_on_record:
        remember(access, question, said, command)
    messages, recalled = context.with_query(question.content), prompting.recalled_quotes(context)
    exchange.pending = provider.reply(Prompt(access, said, messages, recalled, question.off_record))
    return exchange


def _leave_out_refused(exchange: Exchange, cause: str) -> bool:
    if found := prompting.set_aside_in(exchange.access, exchange.context, cause):
        exchange.conversation.refresh_from_db()
        _prepare(exchange)
    return found


def _finish(exchange: Exchange, received: Received, state: str, cause: str) -> None:
    access, conversation = exchange.access, exchange.conversation
    prompting.count_reply(access, received, cause)
    reply = prompting.as_message(exchange.pending, exchange.context, received, state, cause)
    try:
        with fenced(access.vault) as vault:
            if exchange.is_retry and (rival := _racing_reply(exchange)):
                if rival.state == Message.State.COMPLETE or state != Message.State.COMPLETE:
                    exchange.reply = rival
                    return
                remove_messages(vault, Message.objects.filter(id=rival.id))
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


def _racing_reply(exchange: Exchange) -> Message | None:
    """What another retry of the same message has stored meanwhile."""
    following = exchange.conversation.messages.filter(position__gt=exchange.question.position)
    return next((each for each in following.order_by("position")[:1] if each.role != Message.Role.USER), None)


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
