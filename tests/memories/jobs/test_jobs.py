from datetime import timedelta

import pytest
import redis
from django.utils import timezone

from memories import jobs
from memories.jobs.worker import resend_due, run_next_job
from memories.models import Job, Message
from memoryhub.runtime import home
from memoryhub.tasks import HANDLERS, handle_job
from privacy.wipe import wipe
from tests.helpers import exhaust_retries, remembered, say, work


def ask_again(job):
    jobs.schedule(job.vault, job.kind, wait=timedelta(minutes=3))
    return False


def crash(job):
    raise RuntimeError("I keep bees")


@pytest.fixture
def queues(db):
    client = redis.Redis.from_url(home.redis_client_url())
    client.flushall()
    return lambda: {name: client.llen(name) for name in ("erase", "live", "bulk") if client.llen(name)}


def test_the_sweep_resends_lost_work_to_its_own_queue(owner, stranger, queues):
    say(owner, "I keep bees")
    jobs.schedule(owner.vault, Job.Kind.AUDIT, bulk=True)
    say(stranger, "I row")
    wipe(stranger)
    resend_due()
    assert queues() == {}

    Job.objects.update(sent_at=timezone.now() - timedelta(minutes=1))
    resend_due()
    resend_due()

    assert queues() == {"erase": 1, "live": 2, "bulk": 1}


def test_a_task_that_arrives_twice_does_its_work_once(owner):
    say(owner, "I keep bees")
    for _ in range(3):
        run_next_job(owner.vault.id, "learn", handle_job)

    assert owner.memories().get().sources.count() == 1


def test_live_turns_are_learned_before_an_imports_backlog(owner):
    say(owner, "I row")
    Job.objects.update(bulk=True)
    say(owner, "I keep bees")

    run_next_job(owner.vault.id, "learn", handle_job)

    assert remembered(owner) == ["I keep bees"]


def test_work_asked_for_during_a_run_is_not_lost(owner):
    jobs.schedule(owner.vault, Job.Kind.AUDIT)
    run_next_job(owner.vault.id, Job.Kind.AUDIT, ask_again)

    assert Job.objects.get().due_at > timezone.now() + timedelta(minutes=2)


def test_a_crash_is_a_visible_failure_and_never_nothing_found(owner, monkeypatch):
    monkeypatch.setitem(HANDLERS, Job.Kind.LEARN, crash)
    say(owner, "I keep bees")
    exhaust_retries("learn")

    assert Job.objects.get(failed=True).cause == "internal"
    assert Message.objects.get().learning == "waiting"


def test_a_job_that_keeps_killing_its_worker_is_given_up(owner):
    say(owner, "I keep bees")
    Job.objects.filter(kind="learn").update(attempts=8)
    work()

    assert (Job.objects.get(failed=True).cause, remembered(owner)) == ("crashed", [])


def test_every_kind_of_job_has_a_handler():
    assert set(HANDLERS) == set(Job.Kind.values)
