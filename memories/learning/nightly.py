"""Finds the vaults that have something to distil or audit, through partial indexes, and no others."""

from contextlib import suppress

from django.db.models import Q

from memories import jobs
from memories.errors import ErasedError
from memories.learning.audit import start_audit
from memories.learning.distil import note_horizon
from memories.models import Job, JournalNote, Memory, Vault
from memories.vaults.locking import locked
from memories.vaults.owners import vault_access


def schedule_nightly() -> None:
    notes = JournalNote.objects.filter(Q(distilled=False) | Q(created_at__lt=note_horizon()))
    for vault in Vault.objects.filter(id__in=notes.values("vault")).iterator():
        with suppress(ErasedError), locked(vault):
            jobs.schedule(vault, Job.Kind.DISTIL, bulk=True)
    flagged = Memory.objects.filter(to_audit=True).values("vault")
    for vault in Vault.objects.filter(id__in=flagged).iterator():
        with suppress(ErasedError):
            start_audit(vault_access(vault))
