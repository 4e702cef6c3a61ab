"""Erases part of a vault, or previews that, for whichever route names the target."""

from pydantic import Field

from memories.api.pagination import MAX_LIMIT, each
from memories.api.schemas import MemoryOut, MessageOut, Output, ReceiptOut, show_memories
from memories.forgetting import Target, erase, preview
from memories.models import Memory
from memories.vaults.access import Access


class Preview(Output):
    """The counts are whole. Each list holds up to 200 of those that the key may read."""

    memories: list[MemoryOut] = Field(description="Would be forgotten, earlier versions included.")
    sealed: list[MessageOut] = Field(description="Would be sealed, or deleted with `delete_messages`.")
    similar: list[MemoryOut] = Field(description="Would stay, although they hold the same words.")
    counts: dict[str, int] = Field(
        examples=[{"memories": 1, "sealed": 2, "deleted": 0, "quotes": 0, "summaries": 1, "notes": 0}]
    )


def forget(access: Access, target: Target, delete_messages: bool) -> ReceiptOut:
    return ReceiptOut.model_validate(erase(access, target, delete_messages=delete_messages))


def show_preview(access: Access, target: Target) -> Preview:
    plan = preview(access, target)
    # Forgetting a shared memory reaches into spaces that this key cannot read.
    sealed = access.messages().filter(id__in=[message.id for message in plan.sealed]).order_by("created_at")
    counted = ("memories", "sealed", "quotes", "summaries", "notes")
    return Preview(
        memories=_readable(access, plan.memories),
        sealed=each(MessageOut)(list(sealed[:MAX_LIMIT])),
        similar=_readable(access, plan.similar),
        counts={name: len(getattr(plan, name)) for name in counted} | {"deleted": plan.deleted.count()},
    )


def _readable(access: Access, memories: list[Memory]) -> list[MemoryOut]:
    in_reach = access.own_memories().filter(id__in=[memory.id for memory in memories])
    return show_memories(access, list(in_reach.order_by("-stated_at")[:MAX_LIMIT]))
