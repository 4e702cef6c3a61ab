"""From journal notes to memories. A note only points at what lasts: each memory still needs the user's own words."""

from dataclasses import replace
from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from memories.access import Access
from memories.fence import fenced
from memories.language.statements import MAX_TEXT, Statement
from memories.language.terms import terms
from memories.learning import local
from memories.learning.extract import extract, find_quote
from memories.learning.learn import proposals_from
from memories.learning.reconcile import store
from memories.models import Job, JournalNote, Memory, Message
from memories.providers import chat
from memories.redaction import mask
from memories.vaults import vault_access

_MESSAGES = 10
_CONFIDENCE = 0.7


def note_horizon() -> datetime:
    return timezone.now() - timedelta(days=settings.JOURNAL_DAYS)


def distil_notes(job: Job) -> bool:
    access = vault_access(job.vault)
    with fenced(job.vault):
        access.notes().filter(distilled=True, created_at__lt=note_horizon()).delete()
    # Newest first, so that a note which the provider always refuses does not hold up all that follow.
    note = access.notes().filter(distilled=False).select_related("space").order_by("created_at").last()
    if note is None:
        return False
    access = access.within(note.space)
    proposals = proposals_from(access, _lasting_points(access, note))
    with fenced(job.vault):
        for proposal in proposals:
            store(access, proposal, bulk=True)
        JournalNote.objects.filter(id=note.id).update(distilled=True)
    return True


def _lasting_points(access: Access, note: JournalNote) -> list[tuple[Message, Statement]]:
    covered = Message.objects.on_record().filter(
        conversation_id=note.conversation_id,
        role=Message.Role.USER,
        position__range=(note.first_position, note.last_position),
    )
    noted = set(terms(note.text))
    shared = {message: len(noted & set(terms(message.content))) for message in covered}
    messages = sorted((message for message in shared if shared[message]), key=lambda m: -shared[m])[
        :_MESSAGES
    ]
    if messages and chat.is_connected():
        return extract(access, messages, "distil", note.text).statements
    points = []
    for message in (message for message in messages if message.important):
        text = mask(message.content, access.vault.allowed_types).text
        for line in note.text.splitlines():
            if len(line) <= MAX_TEXT and local.is_important(line) and (quote := find_quote(line, text)):
                statement = local.describe(quote, access.local_time(message.created_at))
                points.append(
                    (
                        message,
                        replace(statement, quote=quote, kind=Memory.Kind.DECISION, confidence=_CONFIDENCE),
                    )
                )
    return points
