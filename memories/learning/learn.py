"""The job that turns a conversation's new messages into memories."""

from collections.abc import Sequence

from django.db.models import QuerySet

from memories import jobs
from memories.access import Access
from memories.errors import PASSING, ProviderError
from memories.fence import fenced, locked
from memories.language.statements import Statement
from memories.language.text import holds
from memories.learning import changes
from memories.learning.extract import extract
from memories.learning.proposals import Proposal, embed, propose
from memories.learning.reconcile import store
from memories.models import Conversation, Job, Memory, Message, Source
from memories.providers import chat
from memories.vaults import vault_access
from memories.worker import is_last_try

_BATCH_MESSAGES = 20
_BATCH_TOKENS = 2000
_LOCAL_BATCH_TOKENS = 50_000


def learn_conversation(job: Job) -> bool:
    conversation = job_conversation(job)
    if conversation is None:
        return False
    access = vault_access(job.vault).within(conversation.space)
    waiting = conversation.messages.filter(learning=Message.Learning.WAITING).order_by("position")
    # One at a time finds the message that moderation refuses, so that the others are still learned.
    batch = _next_batch(waiting, 1 if job.cause == "moderated" else _BATCH_MESSAGES)
    if not batch:
        return False
    try:
        _learn(access, batch, bulk=job.bulk)
    except ProviderError as error:
        if error.cause in PASSING or not is_last_try(job):
            raise
        _set_aside(job, batch, error.cause)
    return waiting.exists()


def relearn_conversation(job: Job) -> bool:
    with locked(job.vault) as vault:
        set_aside = Message.objects.filter(
            vault=vault, conversation=job.subject, learning=Message.Learning.SET_ASIDE
        )
        if set_aside.update(learning=Message.Learning.WAITING):
            jobs.schedule(vault, Job.Kind.LEARN, job.subject, bulk=job.bulk)
    return False


def job_conversation(job: Job) -> Conversation | None:
    return Conversation.objects.filter(vault=job.vault, id=str(job.subject)).select_related("space").first()


def proposals_from(access: Access, statements: Sequence[tuple[Message, Statement]]) -> Sequence[Proposal]:
    """Embedded, and without what these messages have given already, as a "remember that" has."""
    quoted = Source.objects.filter(message__in={message for message, _ in statements})
    given = list(quoted.values_list("message", "quote"))
    proposals = [
        propose(access.vault, access.space, statement, Memory.Origin.EXTRACTED, message.created_at, message)
        for message, statement in statements
        if not any(
            source == message.id and (holds(quote, statement.quote) or holds(statement.quote, quote))
            for source, quote in given
        )
    ]
    return embed(proposals)


def _next_batch(waiting: QuerySet[Message], size: int) -> list[Message]:
    room = _BATCH_TOKENS if chat.is_connected() else _LOCAL_BATCH_TOKENS
    batch: list[Message] = []
    for message in waiting[:size]:
        room -= message.tokens
        if batch and room < 0:
            break
        batch.append(message)
    return batch


def _learn(access: Access, batch: Sequence[Message], *, bulk: bool) -> None:
    found = extract(access, on_record) if (on_record := [m for m in batch if m.is_on_record]) else None
    proposals = proposals_from(access, found.statements) if found else []
    with fenced(access.vault):
        for proposal in proposals:
            store(access, proposal, bulk=bulk)
        if found and found.invented:
            # What was truly quoted is kept, and the batch stays waiting, to be asked for again.
            failure = ProviderError("invented")
        else:
            failure = None
            Message.objects.filter(id__in=[m.id for m in batch]).update(learning=Message.Learning.DONE)
            changed = [message.id for message in on_record if changes.changes_in(message.content)]
            Message.objects.filter(id__in=changed).update(to_audit=True)
    if failure:
        raise failure


def _set_aside(job: Job, batch: Sequence[Message], cause: str) -> None:
    """The batch becomes a failed job of its own, so that it does not block what is said later."""
    with fenced(job.vault) as vault:
        Message.objects.filter(id__in=[m.id for m in batch]).update(learning=Message.Learning.SET_ASIDE)
        failure = {"failed": True, "cause": cause, "attempts": job.attempts, "due_at": None, "bulk": job.bulk}
        Job.objects.update_or_create(
            vault=vault, kind=Job.Kind.RELEARN, subject=job.subject, defaults=failure
        )
