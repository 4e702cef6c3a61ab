from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db.models import F, Q, QuerySet, Sum
from django.utils import timezone
from django.utils.translation import gettext

from memories.errors import Forbidden, Invalid
from memories.forgetting.plan import Plan, Target, make_plan
from memories.forgetting.traces import found_terms
from memories.models import (
    Conversation,
    Job,
    JournalNote,
    Memory,
    Mention,
    Message,
    Passage,
    Recall,
    Receipt,
    Source,
    Space,
    Vault,
)
from memories.recall.graph import Entity, entity_memories
from memories.vaults.access import Access, Permission, find
from memories.vaults.access_log import log_access
from memories.vaults.locking import erasing
from memories.writing.invalidation import rewrite
from memories.writing.messages import title_from


def preview(access: Access, target: Target) -> Plan:
    access.require(Permission.READ)
    _authorise(access, target)
    return make_plan(access, target)


def erase(access: Access, target: Target, *, delete_messages: bool = False) -> Receipt:
    """`delete_messages` deletes the messages that would otherwise be sealed. Other memories from them stay."""
    with erasing(access.vault) as vault:
        kind = _authorise(access, target)
        plan = make_plan(access, target)
        removed = carry_out(vault, plan)
        removed += delete_rows(Source.objects.filter(message__in=plan.deleted))
        removed += remove_messages(vault, plan.deleted)
        if delete_messages:
            # An app's reach ends at its own space, also here.
            in_reach = access.conversations().values("id")
            sealed = Message.objects.filter(
                id__in=[each.id for each in plan.sealed], conversation__in=in_reach
            )
            removed += remove_messages(vault, sealed)
        if isinstance(target, Conversation | Space):
            gone = Conversation.objects.filter(Q(id=target.id) | Q(space=target.id))
            Job.objects.filter(vault=vault, subject__in=gone.values("id")).delete()
            removed += delete_rows(type(target).objects.filter(id=target.id))
        receipt = Receipt.objects.create(
            owner_ref=vault.owner_ref,
            erased_from=vault.id,
            kind=kind,
            status=Receipt.Status.DONE,
            removed=dict(removed),
            sealed=Message.objects.filter(id__in=[each.id for each in plan.sealed]).count(),
            remaining=_count_remaining(plan),
            finished_at=timezone.now(),
        )
        log_access(access, "forget", receipt.id)
    return receipt


def carry_out(vault: Vault, plan: Plan) -> Counter[str]:
    """Does all of the plan but the deleting of messages."""
    removed = delete_memories(Memory.objects.filter(id__in=[memory.id for memory in plan.memories]))
    Source.objects.bulk_update(plan.quotes, ["quote"])
    sealed = [message.id for message in plan.sealed]
    Message.objects.filter(id__in=sealed).update(
        sealed=True, to_index=False, to_name=False, learning=Message.Learning.DONE
    )
    for model in (Passage, Mention, Recall):
        removed += delete_rows(model.objects.filter(message__in=sealed))
    for conversation in {message.conversation for message in plan.sealed}:
        if any(trace.touches(found_terms(conversation.title)) for trace in plan.traces):
            Conversation.objects.filter(id=conversation.id).update(title="")
    return removed + rewrite(vault, plan.summaries, plan.notes)


def delete_memories(memories: QuerySet[Memory]) -> Counter[str]:
    # Locked first: a teammate's recall is recorded outside this vault's lock, and must not slip in between.
    ids = list(memories.select_for_update().values_list("id", flat=True))
    return delete_rows(Memory.objects.filter(id__in=ids))


def remove_messages(vault: Vault, messages: QuerySet[Message]) -> Counter[str]:
    for conversation_id, tokens in messages.values_list("conversation").annotate(total=Sum("tokens")):
        conversation = Conversation.objects.filter(id=conversation_id)
        conversation.update(tokens=F("tokens") - tokens)
        # A title is usually the start of the first message.
        first = (
            messages.filter(conversation=conversation_id, role=Message.Role.USER).order_by("position").first()
        )
        if first:
            conversation.filter(title=title_from(vault, first.content)).update(title="")
    return delete_rows(messages)


def delete_rows(rows: QuerySet[Any]) -> Counter[str]:
    """Deletes them with all that points at them. The counts are by table, as receipts name them."""
    return Counter({label.rpartition(".")[2].lower(): count for label, count in rows.delete()[1].items()})


def _authorise(access: Access, target: Target) -> str:
    access.require(Permission.WRITE)
    if isinstance(target, Message):
        find(access.messages(), target.id)
        return Receipt.Kind.MESSAGE
    if isinstance(target, Conversation):
        find(access.conversations(), target.id)
        return Receipt.Kind.CONVERSATION
    if isinstance(target, Space):
        access.require(Permission.ERASE)
        if find(access.spaces(), target.id).is_default:
            raise Invalid(gettext("The default space cannot be deleted."))
        return Receipt.Kind.SPACE
    if isinstance(target, Entity):
        if access.is_confined and entity_memories(access, target).exclude(space=access.space).exists():
            raise Forbidden(gettext("Some of this entity's memories belong to another space."))
        return Receipt.Kind.ENTITY
    memories: Sequence[Memory] = [target] if isinstance(target, Memory) else target
    for memory in memories:
        access.require_author(memory)
    return Receipt.Kind.MEMORY


def _count_remaining(plan: Plan) -> int:
    memories, sealed = [each.id for each in plan.memories], [each.id for each in plan.sealed]
    should_be_empty: list[QuerySet[Any]] = [
        Memory.objects.filter(id__in=memories),
        *(model.objects.filter(memory__in=memories) for model in (Source, Passage, Mention, Recall)),
        *(model.objects.filter(message__in=sealed) for model in (Passage, Mention)),
        Message.objects.filter(id__in=sealed, sealed=False),
        plan.deleted.all(),
        Conversation.objects.filter(id__in=[each.id for each in plan.summaries]).exclude(summary=""),
        JournalNote.objects.filter(id__in=[each.id for each in plan.notes]).exclude(text=""),
    ]
    return sum(rows.count() for rows in should_be_empty)
