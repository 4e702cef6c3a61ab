"""What the provider turns down once does not cost anything else."""

import pytest

from chat.asking import ask_again
from memories import jobs
from memories.errors import ProviderError
from memories.forgetting import erase
from memories.learning.nightly import schedule_nightly
from memories.models import JournalNote, Memory, Tally
from memories.recall.search import search
from memories.writing.conversations import start_conversation
from memories.writing.editing import add_memory
from tests.helpers import chat, days_ago, exhaust_retries, fact, finish, remembered, say, settle, tell
from tests.provider import Fail

MODERATED = Fail(400, "Input data may contain inappropriate content.", "data_inspection_failed")


def test_a_refused_message_is_learned_once_a_retry_is_accepted(owner, provider):
    provider.script("reply", MODERATED, "Good for you.")
    provider.defaults["extract"] = {"memories": [fact("I keep bees")]}
    conversation = start_conversation(owner)
    with pytest.raises(ProviderError, match="moderation"):
        chat(owner, "I keep bees", conversation)
    settle(owner)

    finish(ask_again(owner, conversation))
    settle(owner)

    assert remembered(owner) == ["I keep bees"]
    assert "I keep bees" in [hit.text for hit in search(owner, "bees", sources=["messages"])]


def test_a_refused_note_holds_up_neither_later_notes_nor_the_deleting_of_old_ones(owner, provider):
    provider.defaults["journal"] = {"note": "Decided on the ledger."}
    for days in (40, 3, 1):
        tell(owner, f"We decided to split the ledger in {days}", at=days_ago(days))
    expired, refused, later = JournalNote.objects.order_by("created_at")
    JournalNote.objects.filter(id=expired.id).update(distilled=True)
    provider.script("extract", {"memories": []}, *[MODERATED] * 3)

    schedule_nightly()
    exhaust_retries("distil")

    assert dict(JournalNote.objects.values_list("id", "distilled")) == {refused.id: True, later.id: True}
    assert jobs.status(owner.vault).failed == 0


def test_a_memory_that_moderation_refuses_does_not_stop_the_audit(owner, provider):
    provider.defaults["judge"] = MODERATED
    add_memory(owner, "I keep bees")
    add_memory(owner, "I keep wasps")

    exhaust_retries("reconcile")

    sent = provider.prompts("judge")
    assert sent and len(sent) == len(set(sent))
    assert not Memory.objects.filter(to_audit=True).exists()
    assert Tally.objects.get(name="errors.moderated").count == 1


def test_a_deleted_conversations_failed_work_goes_with_it(owner, provider):
    provider.defaults["extract"] = "junk"
    conversation = say(owner, "I keep bees")
    exhaust_retries("learn")
    assert jobs.status(owner.vault).failed == 1

    erase(owner, conversation)

    assert jobs.status(owner.vault).failed == 0
