"""Works out what an erasure touches. It changes nothing, so it also serves as the preview."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from uuid import UUID

from django.db.models import Count, Max, Min, Q, QuerySet

from memories.forgetting.sealing import find_revealing
from memories.forgetting.traces import Trace, found_terms, prefilter, trace_of, without_traces
from memories.models import Conversation, JournalNote, Memory, Message, Source, Space
from memories.recall.graph import Entity, entity_memories, entity_messages
from memories.vaults.access import Access
from memories.writing.versions import with_earlier_versions

Target = Memory | Sequence[Memory] | Message | Conversation | Entity | Space


@dataclass
class Plan:
    memories: list[Memory] = field(default_factory=list)
    sealed: list[Message] = field(default_factory=list)
    deleted: QuerySet[Message] = field(default_factory=Message.objects.none)
    # Surviving memories' sources, each with its quote already shortened.
    quotes: list[Source] = field(default_factory=list)
    summaries: list[Conversation] = field(default_factory=list)
    notes: list[JournalNote] = field(default_factory=list)
    # Memories that stay although they hold the same words. The owner may want them gone too.
    similar: list[Memory] = field(default_factory=list)
    traces: list[Trace] = field(default_factory=list)


def make_plan(access: Access, target: Target) -> Plan:
    plan, named = Plan(), list[UUID]()
    own = Memory.objects.filter(vault=access.vault)
    if isinstance(target, Message | Conversation | Space):
        where = {Message: "id", Conversation: "conversation", Space: "conversation__space"}[type(target)]
        plan.deleted = Message.objects.filter(vault=access.vault, **{where: target.id})
        doomed = (
            own.filter(space=target) if isinstance(target, Space) else _left_without_source(own, plan.deleted)
        )
    elif isinstance(target, Entity):
        doomed = entity_memories(access, target)
        named = list(entity_messages(access, target).values_list("id", flat=True))
    else:
        doomed = own.filter(id__in=[each.id for each in ([target] if isinstance(target, Memory) else target)])
    plan.memories = list(own.filter(id__in=with_earlier_versions(doomed.values_list("id", flat=True))))
    plan.traces = [trace_of(memory) for memory in plan.memories]
    if isinstance(target, Entity):
        plan.traces += [_name_trace(access, name) for name in (target.name, *target.aliases)]
    candidates = Message.objects.filter(vault=access.vault, sealed=False).exclude(id__in=plan.deleted)
    plan.sealed = find_revealing(candidates, plan.traces, named)
    plan.quotes, plan.similar = _survivors(access, plan)
    find_retellings(access, plan)
    return plan


def find_retellings(access: Access, plan: Plan) -> None:
    """Fills in the summaries and notes that covered the plan's messages, or that hold its words."""
    spans: dict[UUID, list[tuple[int, int]]] = defaultdict(list)
    for message in plan.sealed:
        spans[message.conversation_id].append((message.position, message.position))
    gone = plan.deleted.values_list("conversation").annotate(first=Min("position"), last=Max("position"))
    for conversation_id, first, last in gone:
        spans[conversation_id].append((first, last))
    # By words too: the messages that a summary came from may have aged out.
    suspect = prefilter("summary", plan.traces) | Q(id__in=spans)
    plan.summaries = [
        conversation
        for conversation in Conversation.objects.filter(suspect, vault=access.vault).exclude(summary="")
        if any(first <= conversation.summarised_to for first, _ in spans[conversation.id])
        or _retells(conversation.summary, conversation.space_id, plan.traces)
    ]
    suspect = prefilter("text", plan.traces) | Q(conversation__in=spans)
    plan.notes = [
        note
        for note in JournalNote.objects.filter(suspect, vault=access.vault).exclude(text="")
        if any(
            first <= note.last_position and note.first_position <= last
            for first, last in spans[note.conversation_id]
        )
        or _retells(note.text, note.space_id, plan.traces)
    ]


def _left_without_source(memories: QuerySet[Memory], deleted: QuerySet[Message]) -> QuerySet[Memory]:
    touched = memories.filter(id__in=Source.objects.filter(message__in=deleted).values("memory"))
    others = Count("sources") - Count("sources", filter=Q(sources__message__in=deleted))
    return touched.filter(origin=Memory.Origin.EXTRACTED).alias(others=others).filter(others=0)


def _name_trace(access: Access, name: str) -> Trace:
    scope = Memory.Scope.SHARED if access.all_spaces else Memory.Scope.PRIVATE
    stand_in = Memory(text=name, space=access.space, scope=scope, stated_at=datetime.min.replace(tzinfo=UTC))
    trace = trace_of(stand_in)
    return Trace(stand_in, trace.core, frozenset(), trace.whole)


def _survivors(access: Access, plan: Plan) -> tuple[list[Source], list[Memory]]:
    quotes = []
    others = Source.objects.filter(prefilter("quote", plan.traces), vault=access.vault).exclude(
        memory__in=plan.memories
    )
    for source in others.select_related("memory"):
        traces = [trace for trace in plan.traces if trace.reaches(source.memory.space_id)]
        if (quote := without_traces(source.quote, traces, source.memory)) != source.quote:
            source.quote = quote
            quotes.append(source)
    alike = (
        access.own_memories()
        .filter(prefilter("text", plan.traces))
        .exclude(id__in=[m.id for m in plan.memories])
    )
    similar = [
        each for each in alike[:200] if any(trace.is_in(found_terms(each.text)) for trace in plan.traces)
    ]
    return quotes, similar


def _retells(text: str, space_id: UUID, traces: Sequence[Trace]) -> bool:
    found = found_terms(text)
    return any(trace.reaches(space_id) and trace.is_in(found) for trace in traces)
