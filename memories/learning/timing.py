"""When background work on a conversation starts. Waiting gathers turns, so that one model call serves many."""

from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from memories import jobs
from memories.learning import local
from memories.models import Conversation, Job, Message, Vault
from memories.providers import chat

BATCH_TURNS = 5
QUIET = timedelta(minutes=3)
JOURNAL_QUIET = timedelta(minutes=30)


def schedule_learning(
    vault: Vault, conversation: Conversation, new: Sequence[Message], *, bulk: bool
) -> None:
    if said := [message for message in new if message.role == Message.Role.USER]:
        soon = bulk or _is_worth_a_call(conversation, said)
        jobs.schedule(vault, Job.Kind.LEARN, conversation.id, wait=None if soon else QUIET, bulk=bulk)
    if (behind := window_start(conversation) - 1 - conversation.summarised_to) > 0:
        # While the whole buffer still fits, no prompt needs the summary yet.
        needed = conversation.tokens > settings.CONTEXT_TOKENS // 2 and behind >= 4 * BATCH_TURNS
        soon = needed or bulk or not chat.is_connected()
        jobs.schedule(vault, Job.Kind.SUMMARISE, conversation.id, wait=None if soon else QUIET, bulk=bulk)
    too_old = new[-1].created_at < timezone.now() - timedelta(days=settings.JOURNAL_DAYS)
    if not (bulk and too_old):
        jobs.schedule(
            vault, Job.Kind.JOURNAL, conversation.id, wait=None if bulk else JOURNAL_QUIET, bulk=bulk
        )


def window_start(conversation: Conversation) -> int:
    """The position of the oldest message in the window. A turn is a message and its reply."""
    return max(conversation.last_position - 2 * conversation.space.window_turns + 1, 1)


def _is_worth_a_call(conversation: Conversation, said: Sequence[Message]) -> bool:
    if not chat.is_connected() or any(local.looks_like_fact(message.content) for message in said):
        return True
    return conversation.messages.filter(learning=Message.Learning.WAITING).count() >= BATCH_TURNS
