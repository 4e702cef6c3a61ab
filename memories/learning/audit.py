"""The contradiction audit.

It looks only at what is new since its last run, memories and messages flagged `to_audit`, and holds
each against its few nearest memories, so its cost follows the new material and not the vault's size.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from django.db.models import F
from django.utils import timezone

from memories import jobs
from memories.access import Access, Permission
from memories.fence import fenced, locked
from memories.learning import local
from memories.learning.changes import changes_in
from memories.learning.compare import Group, compare
from memories.learning.learn import proposals_from
from memories.learning.local import Verdict
from memories.learning.neighbours import find_neighbours, stored_vector
from memories.learning.proposals import Proposal
from memories.learning.reconcile import Judged, apply_verdicts, save
from memories.models import Audit, Job, Memory, Message
from memories.providers import chat
from memories.redaction import mask
from memories.vaults import vault_access

# Ten memories with their candidates fit a small model's context.
_MODEL_BATCH = 10
_LOCAL_BATCH = 40


def start_audit(access: Access) -> Audit:
    """Returns the run that is under way, if there is one."""
    access.require(Permission.WRITE)
    with locked(access.vault) as vault:
        audit = Audit.objects.get_or_create(vault=vault, finished_at=None)[0]
        jobs.schedule(vault, Job.Kind.AUDIT, bulk=True)
    return audit


def audit_vault(job: Job) -> bool:
    access = vault_access(job.vault)
    done = _audit_memories(access) or _audit_messages(access)
    running = Audit.objects.filter(vault=job.vault, finished_at=None)
    if done:
        running.update(**{name: F(name) + count for name, count in done.items()})
    else:
        running.update(finished_at=timezone.now())
    return bool(done)


def reconcile_new(job: Job) -> bool:
    """The model's look at memories just written, so that a change of fact does not wait for the night."""
    return bool(_audit_memories(vault_access(job.vault)))


def _batch_size() -> int:
    return _MODEL_BATCH if chat.is_connected() else _LOCAL_BATCH


def _audit_memories(access: Access) -> Counter[str]:
    flagged = Memory.objects.filter(vault=access.vault, to_audit=True).select_related("space")
    batch = list(flagged.order_by("created_at")[: _batch_size()])
    groups, paired = list[Group](), set[frozenset[object]]()
    for memory in reversed(batch):
        near = (
            find_neighbours(access, memory, stored_vector(memory))
            if memory.status == Memory.Status.ACTIVE
            else []
        )
        groups.append(
            (memory, [each for each in near if frozenset((memory.id, each.memory.id)) not in paired])
        )
        paired |= {frozenset((memory.id, each.memory.id)) for each in near}
    # Oldest first, so that a chain of changes is settled in the order in which it happened.
    groups.reverse()
    verdicts = compare(access, groups)
    done = Counter[str]()
    with fenced(access.vault):
        for group, group_verdicts in zip(groups, verdicts, strict=True):
            done["examined"] += 1
            if memory_now := _unchanged([group[0]]).get(group[0].id):
                Memory.objects.filter(id=memory_now.id).update(to_audit=False)
                memory_now.to_audit = False
                done += apply_verdicts(memory_now, _still_true(group, group_verdicts))
    return done


def _audit_messages(access: Access) -> Counter[str]:
    """A sentence becomes a memory only if it disputes one, so that whatever is retired has a quoted successor."""
    flagged = Message.objects.filter(vault=access.vault, to_audit=True).select_related("conversation__space")
    batch = list(flagged.order_by("created_at")[:_MODEL_BATCH])
    proposals = list[Proposal]()
    for message in (message for message in batch if message.is_on_record):
        said = changes_in(mask(message.content, access.vault.allowed_types).text)
        said_at = access.local_time(message.created_at)
        statements = [(message, replace(local.describe(text, said_at), quote=text)) for text in said]
        proposals += proposals_from(access.within(message.conversation.space), statements)
    groups = [(each.memory, find_neighbours(access, each.memory, each.vector)) for each in proposals]
    verdicts = compare(access, groups)
    done = Counter({"examined": len(batch)})
    with fenced(access.vault):
        for proposal, group, group_verdicts in zip(proposals, groups, verdicts, strict=True):
            judged = _still_true(group, group_verdicts)
            if any(verdict in (Verdict.UPDATE, Verdict.CONFLICT) for _, verdict in judged):
                proposal.memory.to_audit = False
                save(proposal)
                done += apply_verdicts(proposal.memory, judged)
        Message.objects.filter(id__in=[message.id for message in batch]).update(to_audit=False)
    return +done


def _still_true(group: Group, verdicts: Sequence[Verdict]) -> Judged:
    related = [(near.memory, v) for near, v in zip(group[1], verdicts, strict=True) if v != Verdict.UNRELATED]
    now = _unchanged([memory for memory, _ in related])
    return [(now[memory.id], verdict) for memory, verdict in related if memory.id in now]


def _unchanged(memories: Sequence[Memory]) -> dict[object, Memory]:
    """The rows as they are now, without any whose text was edited while the judge was thinking."""
    now = Memory.objects.in_bulk([memory.id for memory in memories])
    return {each.id: now[each.id] for each in memories if each.id in now and now[each.id].text == each.text}
