"""Fitting a statement in among what is known. All of it runs under the vault's lock, so two workers
with the same statement make one memory.

A judge only says how two statements relate. The time of saying picks the winner, and wherever
retiring a memory could lose something true, both stay and the owner is asked.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Q

from memories import jobs
from memories.access import Access
from memories.learning import local
from memories.learning.local import Verdict
from memories.learning.neighbours import Neighbour, find_neighbours
from memories.learning.proposals import Proposal, as_statement, index_memory
from memories.learning.versions import copy_sources, supersede
from memories.models import Conflict, Job, Memory, Source
from memories.providers import chat

MAX_RETIRED = 3
MAX_CONFLICTS = 3
LOW_CONFIDENCE = 0.6
_SAME_OCCASION = timedelta(hours=12)

Judged = Sequence[tuple[Memory, Verdict]]


def store(access: Access, proposal: Proposal, *, bulk: bool = False) -> Memory:
    """Returns the memory that now holds the statement: the proposed one, or one that it repeats."""
    memory = proposal.memory
    if known := _already_known(proposal):
        return _repeat(known, proposal)
    judged = [
        (near.memory, _judge(proposal, near)) for near in find_neighbours(access, memory, proposal.vector)
    ]
    for other, verdict in judged:
        if verdict == Verdict.REPEAT and _can_merge(memory, other):
            return _repeat(other, proposal)
    save(proposal)
    apply_verdicts(memory, judged)
    if judged and chat.is_connected():
        # The rules catch what is plain. The model's closer look follows, and its failure loses nothing.
        jobs.schedule(access.vault, Job.Kind.RECONCILE, bulk=bulk)
    return memory


def save(proposal: Proposal) -> None:
    proposal.memory.save()
    index_memory(proposal.memory, proposal.vector)
    _add_source(proposal.memory, proposal)


def apply_verdicts(memory: Memory, judged: Judged) -> Counter[str]:
    """Returns how many were `merged`, `superseded` or made `conflicts`."""
    done = Counter[str]()
    met = _already_met(memory)
    for other, verdict in judged:
        if other.id in met or {memory.status, other.status} != {Memory.Status.ACTIVE}:
            continue
        older, newer = sorted((memory, other), key=lambda each: (each.stated_at, each.created_at))
        if verdict == Verdict.REPEAT and _can_merge(older, newer) and not _would_share(older, newer):
            _merge(older, newer)
            done["merged"] += 1
        elif verdict == Verdict.UPDATE and done["superseded"] < MAX_RETIRED and _can_retire(older, newer):
            supersede(older, newer, Memory.Reason.UPDATE)
            done["superseded"] += 1
        elif (
            verdict in (Verdict.UPDATE, Verdict.CONFLICT)
            and done["conflicts"] < MAX_CONFLICTS
            and not _is_passing(older, newer)
        ):
            Conflict.objects.create(vault_id=memory.vault_id, older=older, newer=newer)
            done["conflicts"] += 1
    return done


def _judge(proposal: Proposal, near: Neighbour) -> Verdict:
    memory, other = proposal.memory, near.memory
    if memory.fingerprint == other.fingerprint:
        return Verdict.REPEAT
    if proposal.key_given and memory.key == other.key and local.holds_one_value(memory.key):
        return Verdict.UPDATE
    if proposal.key_given and other.key not in ("", memory.key):
        return Verdict.UNRELATED
    older, newer = sorted((other, memory), key=lambda each: each.stated_at)
    verdict = local.judge(as_statement(older), as_statement(newer), near.similarity)
    if (
        verdict == Verdict.UPDATE
        and proposal.message
        and other.sources.filter(message=proposal.message).exists()
    ):
        # Said in one breath, neither is the later.
        return Verdict.CONFLICT
    return verdict


def _already_known(proposal: Proposal) -> Memory | None:
    """A statement that is delivered or imported again must not come back to life once superseded."""
    memory = proposal.memory
    same = Memory.objects.filter(vault_id=memory.vault_id, space=memory.space, fingerprint=memory.fingerprint)
    said_before = Q(
        superseded_at__gt=memory.stated_at, speaker=memory.speaker, occurred_at=memory.occurred_at
    )
    if proposal.message:
        said_before |= Q(sources__message=proposal.message)
    return same.filter(said_before).order_by("status").first()


def _can_merge(one: Memory, other: Memory) -> bool:
    same_occasion = not (one.occurred_at and other.occurred_at) or (
        abs(one.occurred_at - other.occurred_at) < _SAME_OCCASION
    )
    # Apps tell records apart by key and metadata, so merging different ones would lose something.
    same_key = one.key == other.key or any(not each.key or each.key in local.KEYS for each in (one, other))
    same_metadata = all(other.metadata.get(name, value) == value for name, value in one.metadata.items())
    same_team = len({one.team_id, other.team_id} - {None}) < 2
    return one.space_id == other.space_id and same_occasion and same_key and same_metadata and same_team


def _would_share(kept: Memory, duplicate: Memory) -> bool:
    """The words that are kept would reach readers to whom the owner gave only the duplicate's."""
    same_readers = (kept.scope, kept.team_id) == (duplicate.scope, duplicate.team_id)
    return duplicate.scope != Memory.Scope.PRIVATE and not same_readers


def _can_retire(older: Memory, newer: Memory) -> bool:
    """One space cannot retire another's memory, and neither can a guess or a passing state."""
    return (
        older.space_id == newer.space_id
        and newer.confidence >= LOW_CONFIDENCE
        and not _is_passing(older, newer)
    )


def _is_passing(older: Memory, newer: Memory) -> bool:
    """ "I'm in Xi'an this week" does not dispute "I live in Chengdu"."""
    return (
        newer.origin == Memory.Origin.EXTRACTED and newer.expires_at is not None and older.expires_at is None
    )


def _already_met(memory: Memory) -> set[object]:
    """A pair that is before the owner, or that the owner settled, is not judged again."""
    pairs = Conflict.objects.filter(Q(older=memory) | Q(newer=memory)).values_list("older", "newer")
    return {each for pair in pairs for each in pair}


def _repeat(known: Memory, proposal: Proposal) -> Memory:
    is_new_evidence = _add_source(known, proposal) if proposal.message else True
    if is_new_evidence and known.status == Memory.Status.ACTIVE:
        if proposal.key_given:
            known.key, known.to_audit = proposal.memory.key, True
        _absorb(known, proposal.memory)
    return known


def _merge(kept: Memory, duplicate: Memory) -> None:
    copy_sources(duplicate, kept)
    _absorb(kept, duplicate)
    supersede(duplicate, kept, Memory.Reason.MERGE)


def _absorb(kept: Memory, repeat: Memory) -> None:
    confidence = max(kept.confidence, repeat.confidence)
    kept.confidence = round(confidence + (1 - confidence) / 2, 3)
    # The latest saying counts, or an import from between the two would win.
    kept.stated_at = max(kept.stated_at, repeat.stated_at)
    kept.expires_at = kept.expires_at and repeat.expires_at and max(kept.expires_at, repeat.expires_at)
    kept.key = kept.key or repeat.key
    kept.pinned |= repeat.pinned
    kept.metadata = repeat.metadata | kept.metadata
    if repeat.scope != Memory.Scope.PRIVATE and kept.scope != Memory.Scope.TEAM:
        kept.scope, kept.team_id = repeat.scope, repeat.team_id
    kept.save()


def _add_source(memory: Memory, proposal: Proposal) -> bool:
    if proposal.message is None:
        return False
    values = {"vault_id": memory.vault_id, "quote": proposal.quote, "created_at": proposal.message.created_at}
    return Source.objects.get_or_create(memory=memory, message=proposal.message, defaults=values)[1]
