"""Passing the provider's answer on, and recording the exchange without making the client wait for that.

No database connection is held while the provider talks.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from typing import ParamSpec, TypeVar

from asgiref.sync import sync_to_async

from chat import prompting
from chat.replies import release_connection
from memories.errors import ProviderError, Refusal
from memories.models import Message
from memories.providers.base import Event, Received
from memories.writing.messages import NewMessage
from memoryhub.integrations.openai.history import Sent
from memoryhub.integrations.openai.question import Turn, leave_out_refused, record_question, record_reply

P = ParamSpec("P")
T = TypeVar("T")

# The question is stored once the first token is out, or after this many seconds of waiting for it.
_HEAD_START = 0.25


async def briefly(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs database work in the request's thread, and gives the connection back."""

    def run() -> T:
        try:
            return work(*args, **kwargs)
        finally:
            release_connection()

    return await sync_to_async(run)()


async def relay(turn: Turn, body: Sent) -> AsyncGenerator[Event]:
    """Raises ProviderError or Fenced. Closing it early stores the reply as far as it got."""
    received, under_way, cause = Received(), asyncio.Event(), ""
    asking = asyncio.create_task(_record_question(turn, under_way))
    try:
        for tries_left in reversed(range(prompting.MAX_TRIES)):
            try:
                async with aclosing(turn.pending.relay(body, received)) as events:
                    async for event in events:
                        yield event
                        under_way.set()
                break
            except ProviderError as error:
                may_recover = tries_left and prompting.is_refused_outright(error, received)
                if not (may_recover and await briefly(leave_out_refused, turn, error.cause)):
                    raise
    except ProviderError as error:
        cause = error.cause
        raise
    finally:
        under_way.set()
        # Shielded, because a client that leaves cancels this task.
        refusal = await asyncio.shield(_finish(turn, asking, received, cause))
    if refusal:
        raise refusal


async def _record_question(turn: Turn, under_way: asyncio.Event) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(under_way.wait(), _HEAD_START)
    await briefly(record_question, turn)


async def _finish(turn: Turn, asking: asyncio.Task[None], received: Received, cause: str) -> Refusal | None:
    """A refusal is returned, since the client may have left, or have the provider's error coming."""
    try:
        try:
            await asking
        finally:
            await briefly(prompting.count_reply, turn.access, received, cause)
        await briefly(record_reply, turn, _reply(turn, received, cause))
    except Refusal as refusal:
        return refusal
    return None


def _reply(turn: Turn, received: Received, cause: str) -> NewMessage:
    whole = received.finish not in (None, "length", "content_filter")
    state = Message.State.FAILED if cause else Message.State.COMPLETE if whole else Message.State.STOPPED
    return prompting.as_message(turn.pending, turn.context, received, state, cause)
