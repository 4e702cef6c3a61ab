"""Runs the contradiction audit: a run, with counts, over the memories that are not compared yet."""

from django.db.models import F
from django.utils import timezone

from memories import jobs
from memories.models import Audit, Job
from memories.vaults.access import Access, Permission
from memories.vaults.locking import locked
from memories.vaults.owners import vault_access
from memories.writing.compare import compare_next


def start_audit(access: Access) -> Audit:
    """Returns the run that is under way, if there is one."""
    access.require(Permission.WRITE)
    with locked(access.vault) as vault:
        audit = Audit.objects.get_or_create(vault=vault, finished_at=None)[0]
        jobs.schedule(vault, Job.Kind.AUDIT, bulk=True)
    return audit


def audit_vault(job: Job) -> bool:
    done = compare_next(vault_access(job.vault))
    running = Audit.objects.filter(vault=job.vault, finished_at=None)
    if done:
        running.update(**{name: F(name) + count for name, count in done.items()})
    else:
        running.update(finished_at=timezone.now())
    return bool(done)


def reconcile_new(job: Job) -> bool:
    """Compares memories just written, so that a change of fact does not wait for the night."""
    return bool(compare_next(vault_access(job.vault)))
