"""Holds the memories that are new against their few nearest, so the cost follows the new material."""

from collections import Counter
from collections.abc import Sequence

from memories.errors import REFUSED, ProviderError
from memories.models import Memory
from memories.providers.base import Provider, Verdict
from memories.providers.choice import provider_for
from memories.vaults.access import Access
from memories.vaults.locking import unless_erased
from memories.writing.neighbours import find_neighbours, stored_vector
from memories.writing.proposals import as_dated
from memories.writing.reconcile import apply_verdicts, evident_verdict
from memories.writing.set_aside import set_aside_refused

# Ten memories with their candidates fit a small model's context.
_BATCH = 10

Group = tuple[Memory, list[Memory]]


def compare_next(access: Access) -> Counter[str]:
    """Does one batch. Returns how many were `examined`, and what `apply_verdicts` counts."""
    flagged = Memory.objects.filter(vault=access.vault, to_audit=True).select_related("space")
    batch = list(flagged.order_by("created_at")[:_BATCH])
    return compare_memories(access, [each for each in batch if each.space_id == batch[0].space_id])


def compare_memories(access: Access, batch: Sequence[Memory]) -> Counter[str]:
    """Takes memories of one space. If the provider fails, they stay flagged."""
    if not batch:
        return Counter()
    provider = provider_for(batch[0].space)
    groups = _pair_up(access, provider, batch)
    dated = [(as_dated(access, new), [as_dated(access, other) for other in known]) for new, known in groups]
    try:
        verdicts = provider.compare(access.vault, dated)
    except ProviderError as error:
        if error.cause not in REFUSED:
            raise
        sent = list(dict.fromkeys(each for new, known in groups if known for each in (new, *known)))
        if set_aside_refused(access, provider, sent, error.cause):
            return compare_memories(access, list(_unchanged(batch).values()))
        if sum(bool(known) for _, known in groups) > 1:
            return sum((compare_memories(access, [memory]) for memory in batch), Counter())
        # No text is to blame, so only this comparison is given up. The refusal is in the vault's counts.
        verdicts = [[Verdict.UNRELATED for _ in known] for _, known in groups]
    return _apply(access, groups, verdicts)


def _pair_up(access: Access, provider: Provider, batch: Sequence[Memory]) -> list[Group]:
    groups, paired = list[Group](), set[frozenset[object]]()
    for memory in reversed(batch):
        is_open = memory.status == Memory.Status.ACTIVE and memory.refused_by != provider.name
        near = find_neighbours(access, memory, stored_vector(memory)) if is_open else []
        new = [each for each in near if frozenset((memory.id, each.id)) not in paired]
        groups.append((memory, [each for each in new if each.refused_by != provider.name]))
        paired |= {frozenset((memory.id, each.id)) for each in near}
    # Oldest first, so that a chain of changes is settled in the order in which it happened.
    return groups[::-1]


def _apply(access: Access, groups: Sequence[Group], verdicts: Sequence[Sequence[Verdict]]) -> Counter[str]:
    done = Counter({"examined": len(groups)})
    with unless_erased(access.vault):
        for (memory, known), its_verdicts in zip(groups, verdicts, strict=True):
            judged = (
                (each, evident_verdict(memory, each) or v)
                for each, v in zip(known, its_verdicts, strict=True)
            )
            related = {each: v for each, v in judged if v != Verdict.UNRELATED}
            now = _unchanged([memory, *related])
            if memory in now:
                Memory.objects.filter(id=memory.id).update(to_audit=False)
                now[memory].to_audit = False
                done += apply_verdicts(
                    now[memory], [(now[each], v) for each, v in related.items() if each in now]
                )
    return done


def _unchanged(memories: Sequence[Memory]) -> dict[Memory, Memory]:
    """Returns the rows as they are now, without any whose text was edited while the provider was thinking."""
    now = Memory.objects.in_bulk([memory.id for memory in memories])
    return {each: now[each.id] for each in memories if each.id in now and now[each.id].text == each.text}
