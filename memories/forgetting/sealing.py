"""Finds which messages would give forgotten memories away.

A source always would. Any other message is judged by its words, and needs fewer of them the closer it
is to the memory: one in a reply that was shown it or later in its own conversation, more in a later
conversation, and all of them in an earlier one.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet

from memories.forgetting.traces import Trace, found_terms, prefilter
from memories.models import Message, Recall, Source


@dataclass
class _Trail:
    """Holds where a memory has been."""

    trace: Trace
    since: datetime
    conversations: set[UUID | None] = field(default_factory=set)
    replies: set[UUID | None] = field(default_factory=set)

    def leads_to(self, message: Message, found: set[str]) -> bool:
        if message.id in self.replies:
            return True
        if not self.trace.reaches(message.conversation.space_id):
            return False
        if message.created_at < self.since:
            return self.trace.is_restated_in(found)
        return message.conversation_id in self.conversations or self.trace.is_in(found)


def find_revealing(
    candidates: QuerySet[Message], traces: Sequence[Trace], also: Collection[UUID]
) -> list[Message]:
    """Returns the oldest first. `also` names messages to take whatever they say."""
    sources = Source.objects.filter(memory__in=[trace.memory.id for trace in traces])
    certain = {*also, *sources.exclude(message=None).values_list("message", flat=True)}
    by_term = _trails_by_term(traces, sources)

    def tells(message: Message, text: str) -> bool:
        found = found_terms(text)
        trails = (trail for term in found & by_term.keys() for trail in by_term[term])
        return message.id in certain or any(trail.leads_to(message, found) for trail in trails)

    suspects = candidates.filter(prefilter("content", traces) | Q(id__in=certain)).select_related(
        "conversation"
    )
    found = [
        message for message in suspects.order_by("created_at").iterator() if tells(message, message.content)
    ]
    unexplained = _without_other_memories(found, traces)
    return [message for message in found if tells(message, unexplained[message.id])]


def _trails_by_term(traces: Sequence[Trace], sources: QuerySet[Source]) -> dict[str, list[_Trail]]:
    trails = {trace.memory.id: _Trail(trace, trace.memory.stated_at) for trace in traces}
    for memory, said_at, conversation in sources.values_list("memory", "created_at", "message__conversation"):
        trails[memory].since = min(trails[memory].since, said_at)
        trails[memory].conversations.add(conversation)
    for memory, reply in Recall.objects.filter(memory__in=trails).values_list("memory", "reply"):
        trails[memory].replies.add(reply)
    by_term = defaultdict(list)
    for trail in trails.values():
        for term in trail.trace.core | trail.trace.telling:
            by_term[term].append(trail)
    return by_term


def _without_other_memories(messages: Sequence[Message], traces: Sequence[Trace]) -> dict[UUID | None, str]:
    """In "my sister lives in Chengdu", the city belongs to a memory that stays, not to "I live in Chengdu"."""
    texts: dict[UUID | None, str] = {message.id: message.content for message in messages}
    others = Source.objects.filter(message__in=messages).exclude(
        memory__in=[trace.memory.id for trace in traces]
    )
    for source in others.select_related("memory"):
        own = found_terms(source.memory.text)
        if any(trace.touches(own) for trace in traces) and not any(
            trace.is_restated_in(own) for trace in traces
        ):
            texts[source.message_id] = texts[source.message_id].replace(source.quote, " ")
    return texts
