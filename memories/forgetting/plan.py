"""Working out what an erasure touches. It changes nothing, so it also serves as the preview."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from uuid import UUID

from django.db.models import Count, Max, Min, Q, QuerySet

from memories.access import Access
from memories.forgetting.traces import Trace, found_terms, trace_of, without_traces
from memories.learning.versions import with_earlier_versions
from memories.models import Conversation, JournalNote, Memory, Message, Recall, Source, Space
from memories.recall.graph import Entity, entity_memories, entity_messages

Target = Memory | Sequence[Memory] | Message | Conversation | Entity | Space

# With more words than this to look for, reading every message is quicker than filtering in SQL.
_MAX_NEEDLES = 60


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
    plan.sealed = _giving_away(candidates, plan, named)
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
    suspect = _holding("summary", plan.traces) | Q(id__in=spans)
    plan.summaries = [
        conversation
        for conversation in Conversation.objects.filter(suspect, vault=access.vault).exclude(summary="")
        if any(first <= conversation.summarised_to for first, _ in spans[conversation.id])
        or _retells(conversation.summary, conversation.space_id, plan.traces)
    ]
    suspect = _holding("text", plan.traces) | Q(conversation__in=spans)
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


def _giving_away(candidates: QuerySet[Message], plan: Plan, named: Iterable[UUID]) -> list[Message]:
    sources = Source.objects.filter(memory__in=plan.memories)
    certain = {*named, *sources.exclude(message=None).values_list("message", flat=True)}
    since = {trace.memory.id: trace.memory.stated_at for trace in plan.traces}
    near: set[tuple[UUID, UUID | None]] = set()
    for memory_id, said_at, conversation_id in sources.values_list(
        "memory", "created_at", "message__conversation"
    ):
        since[memory_id] = min(since[memory_id], said_at)
        near.add((memory_id, conversation_id))
    shown = set(
        Recall.objects.filter(memory__in=plan.memories).exclude(reply=None).values_list("memory", "reply")
    )
    by_term = defaultdict(list)
    for trace in plan.traces:
        for term in trace.core | trace.telling:
            by_term[term].append(trace)

    def gives_away(message: Message, text: str) -> bool:
        found = found_terms(text)
        for trace in {
            id(trace): trace for term in found & by_term.keys() for trace in by_term[term]
        }.values():
            memory = trace.memory
            if (memory.id, message.id) in shown:
                return True
            if _reaches(memory, message.conversation.space_id) and (
                trace.is_restated_in(found)
                or (
                    message.created_at >= since[memory.id]
                    and ((memory.id, message.conversation_id) in near or trace.is_in(found))
                )
            ):
                return True
        return False

    suspects = candidates.filter(_holding("content", plan.traces) | Q(id__in=certain)).select_related(
        "conversation"
    )
    found = [
        each
        for each in suspects.order_by("created_at").iterator()
        if each.id in certain or gives_away(each, each.content)
    ]
    # Words that are there as another memory's own source are explained by that memory, which stays.
    rest = {message.id: message.content for message in found}
    others = (
        Source.objects.filter(message__in=rest).exclude(memory__in=plan.memories).select_related("memory")
    )
    for source in others:
        own = found_terms(source.memory.text)
        if (
            source.message_id
            and any(t.touches(own) for t in plan.traces)
            and not any(t.is_restated_in(own) for t in plan.traces)
        ):
            rest[source.message_id] = rest[source.message_id].replace(source.quote, " ")
    return [each for each in found if each.id in certain or gives_away(each, rest[each.id])]


def _survivors(access: Access, plan: Plan) -> tuple[list[Source], list[Memory]]:
    quotes = []
    others = Source.objects.filter(_holding("quote", plan.traces), vault=access.vault).exclude(
        memory__in=plan.memories
    )
    for source in others.select_related("memory"):
        traces = [trace for trace in plan.traces if _reaches(trace.memory, source.memory.space_id)]
        if (quote := without_traces(source.quote, traces, source.memory)) != source.quote:
            source.quote = quote
            quotes.append(source)
    alike = (
        access.own_memories()
        .filter(_holding("text", plan.traces))
        .exclude(id__in=[m.id for m in plan.memories])
    )
    similar = [
        each for each in alike[:200] if any(trace.is_in(found_terms(each.text)) for trace in plan.traces)
    ]
    return quotes, similar


def _reaches(memory: Memory, space_id: UUID) -> bool:
    """A private memory was never seen elsewhere, so forgetting it leaves other spaces alone."""
    return memory.scope != Memory.Scope.PRIVATE or memory.space_id == space_id


def _retells(text: str, space_id: UUID, traces: Sequence[Trace]) -> bool:
    found = found_terms(text)
    return any(_reaches(trace.memory, space_id) and trace.is_in(found) for trace in traces)


def _holding(column: str, traces: Sequence[Trace]) -> Q:
    """A first sieve in SQL. It passes all text that is not plain ASCII, whose folded form only Python knows."""
    stems = {term for trace in traces for term in trace.core | trace.telling}
    if not stems:
        return Q(pk=None)
    if len(stems) > _MAX_NEEDLES:
        return Q(pk__isnull=False)
    # A stem's ending may differ from its word's: "allergi", "allergy".
    sieve = Q(**{f"{column}__regex": r"[^\x01-\x7f]"})
    for stem in stems:
        sieve |= Q(**{f"{column}__icontains": stem[:-1] if len(stem) > 3 else stem})
    return sieve
