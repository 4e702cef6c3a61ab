"""Reads stored messages again: those whose learning failed, or all of them, as after connecting a model.

It only adds. What a message has given already is not proposed again, and a sealed message is not read.
"""

from datetime import timedelta

from django.db.models import Min
from django.utils import timezone
from django.utils.translation import gettext

from memories import jobs
from memories.errors import ConflictError
from memories.models import Job, Memory, Message
from memories.vaults.access import Access, Permission
from memories.vaults.locking import locked


def start_relearning(access: Access) -> int:
    """Returns how many messages are to be read. An app with a personal key reaches its own space alone."""
    access.require(Permission.WRITE)
    with locked(access.vault) as vault:
        if vault.paused:
            raise ConflictError(gettext("Memory is paused. Resume it first."))
        spaces = access.spaces()
        messages = Message.objects.filter(vault=vault, conversation__space__in=spaces)
        messages.exclude(refused_by="").update(refused_by="")
        said = messages.on_record().filter(role=Message.Role.USER)
        if vault.memory_days:
            # Retention has deleted what older messages gave.
            said = said.filter(created_at__gt=timezone.now() - timedelta(days=vault.memory_days))
        count = said.update(learning=Message.Learning.WAITING, to_name=True)
        conversations = said.values_list("conversation").annotate(first=Min("created_at")).order_by("first")
        ids = [conversation for conversation, _ in conversations]
        Job.objects.filter(vault=vault, kind=Job.Kind.RELEARN, subject__in=ids).delete()
        jobs.schedule_each(vault, Job.Kind.LEARN, ids)
        jobs.schedule(vault, Job.Kind.NAME, bulk=True)
        # Changes of mind that an earlier model missed are found by comparing the memories again.
        Memory.objects.active().filter(vault=vault, space__in=spaces).update(to_audit=True, refused_by="")
        jobs.schedule(vault, Job.Kind.RECONCILE, bulk=True)
    return count


def retry_set_aside(job: Job) -> bool:
    with locked(job.vault) as vault:
        set_aside = Message.objects.filter(
            vault=vault, conversation=job.subject, learning=Message.Learning.SET_ASIDE
        )
        if set_aside.update(learning=Message.Learning.WAITING, refused_by=""):
            jobs.schedule(vault, Job.Kind.LEARN, job.subject, bulk=job.bulk)
    return False
