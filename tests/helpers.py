"""Steps that many tests share. They go through the product's own functions."""

import time

from django.utils import timezone

from memories import jobs
from memories.models import Job
from memories.transcript import NewMessage, add_messages, start_conversation
from memories.worker import due_jobs, work_lane


def work(*kinds):
    """Runs the jobs that are due in this thread, as a worker would."""
    for _ in range(2000):
        job = due_jobs().filter(kind__in=kinds or Job.Kind.values).order_by("due_at").first()
        if job is None:
            return
        work_lane(job.vault_id, job.kind)
    raise AssertionError("the jobs never ended")


def settle(access):
    """Runs the vault's work, also what is waiting for quiet."""
    jobs.flush(access.vault)
    work()


def exhaust_retries(kind):
    """Runs a failing job through its quick retries without the waits between them."""
    for _ in range(5):
        Job.objects.filter(kind=kind, failed=False).update(due_at=timezone.now())
        work(kind)


def say(access, *texts, conversation=None, role="user", at=None):
    """Stores messages without running any work, and returns their conversation."""
    conversation = conversation or start_conversation(access)
    add_messages(access, conversation, [NewMessage(role, text, created_at=at) for text in texts])
    return conversation


def tell(access, *texts, **options):
    conversation = say(access, *texts, **options)
    settle(access)
    return conversation


def remembered(access, status="active"):
    return sorted(access.own_memories().filter(status=status).values_list("text", flat=True))


def eventually(check, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result
