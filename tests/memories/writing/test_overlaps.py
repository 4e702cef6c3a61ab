"""Two things that happen to one vault at the same time."""

from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from chat.asking import ask, ask_again
from memories import jobs
from memories.errors import NotFound
from memories.forgetting import erase
from memories.jobs.worker import resend_due
from memories.models import Job, Space
from memories.vaults.locking import locked
from memories.vaults.spaces import change_space, create_space
from memories.writing.conversations import start_conversation
from tests.helpers import (
    eventually,
    finish,
    in_threads,
    say,
    work,
)
from tests.privacy.test_races import someone_waits_for_a_lock


@pytest.mark.django_db(transaction=True)
def test_a_flush_does_not_deadlock_with_a_write(owner):
    conversation, later = say(owner, "Explain tides"), timezone.now() + timedelta(hours=1)
    Job.objects.update(due_at=later)
    Job.objects.filter(kind="journal").update(again_at=later)

    with locked(owner.vault) as vault:
        jobs.schedule(vault, "index")
        [flushing] = in_threads(lambda: jobs.flush(vault))
        eventually(someone_waits_for_a_lock)
        say(owner, "Explain waves", conversation=conversation)
    flushing.result(60)

    assert conversation.messages.count() == 2
    assert not Job.objects.filter(due_at__gt=timezone.now()).exists()


@pytest.mark.django_db(transaction=True)
def test_the_sweep_does_not_wait_for_one_vaults_write(owner, stranger):
    for access in (owner, stranger):
        say(access, "Explain tides")
    Job.objects.update(sent_at=None)

    with locked(owner.vault) as vault:
        jobs.schedule(vault, "index")
        in_threads(resend_due)[0].result(15)

    assert Job.objects.get(vault=stranger.vault, kind="index").sent_at


def test_a_reply_is_kept_when_a_turn_that_it_was_shown_is_retried_meanwhile(owner, provider):
    other = say(owner, "How do zeppelins stay up?")
    say(owner, "Zeppelins stay up on helium", conversation=other, role="assistant")
    other.messages.filter(role="assistant").update(state="stopped")
    work("index")
    exchange = ask(owner, start_conversation(owner), "Do zeppelins stay up on helium?")
    assert other.messages.get(role="assistant").id in [line.id for line in exchange.shown]

    ask_again(owner, other)
    finish(exchange)

    connection.check_constraints()
    assert exchange.reply.state == "complete"


def test_a_change_to_a_space_starts_from_its_present_state(owner):
    space = create_space(owner, name="Work")
    stale = Space.objects.get(id=space.id)
    change_space(owner, space, name="Office", instructions="Be brief.")

    change_space(owner, stale, recall_limit=8)

    space.refresh_from_db()
    assert (space.name, space.instructions, space.recall_limit) == ("Office", "Be brief.", 8)
    erase(owner, space)
    with pytest.raises(NotFound):
        change_space(owner, stale, recall_limit=9)
