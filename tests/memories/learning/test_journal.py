"""Summaries, journal notes and their distilling."""

from memories.learning.nightly import schedule_nightly
from memories.models import Job, JournalNote
from memories.recall.search import search
from tests.helpers import days_ago, exhaust_retries, fact, remembered, say, settle, tell, work
from tests.provider import Fail


def talk(access, turns, conversation=None, start=0):
    for number in range(start, start + turns):
        conversation = say(
            access, f"Describe migration step {number} for the ledger", conversation=conversation
        )
        say(access, f"Step {number} copies a table. " * 12, role="assistant", conversation=conversation)
    return conversation


def test_a_failed_summary_leaves_the_old_one_and_every_message(owner, provider):
    provider.script("summarise", {"summary": "A ledger migration, for ops@example.com."})
    conversation = talk(owner, 20)
    settle(owner)
    provider.defaults["summarise"] = Fail(500)
    talk(owner, 20, conversation, start=20)
    exhaust_retries("summarise")

    conversation.refresh_from_db()
    assert conversation.summary == "A ledger migration, for [EMAIL]."
    assert (conversation.summarised_to, conversation.messages.count()) == (20, 80)

    provider.defaults["summarise"] = {"summary": "Thirty steps done."}
    settle(owner)
    conversation.refresh_from_db()
    assert (conversation.summary, conversation.summarised_to) == ("Thirty steps done.", 60)
    assert "A ledger migration" in provider.prompts("summarise")[1]
    assert "step 9 " not in provider.prompts("summarise")[-1]


def test_a_local_summary_keeps_the_users_sentences_and_drops_small_talk(owner):
    conversation = say(owner, "hello there", "The launch is called Bluebird.", "thanks!")
    talk(owner, 12, conversation)
    work()

    conversation.refresh_from_db()
    assert "The launch is called Bluebird." in conversation.summary
    assert "hello" not in conversation.summary


def test_a_note_is_written_when_the_conversation_goes_quiet(owner):
    conversation = say(owner, "hi", "We decided to ship the importer on Friday.")
    work()
    assert not owner.notes().exists()

    settle(owner)
    note = owner.notes().get()
    assert (note.text, note.space) == ("We decided to ship the importer on Friday.", owner.space)
    assert search(owner, "importer", sources=["journal"])[0].id == note.id

    tell(owner, "We decided to drop the exporter.", conversation=conversation)
    assert owner.notes().count() == 2


def test_each_day_has_its_own_note_and_small_talk_has_none(owner):
    conversation = say(owner, "We decided to use Postgres.", at=days_ago(3))
    say(owner, "We decided to drop Redis.", at=days_ago(2), conversation=conversation)
    tell(owner, "good morning", conversation=conversation)

    days = [note.created_at.date() for note in owner.notes().order_by("created_at")]
    assert days == [days_ago(3).date(), days_ago(2).date()]


def test_distilling_needs_the_users_own_words(owner, provider):
    provider.script("journal", {"note": "Chose Postgres for billing, and bought a yacht."})
    conversation = tell(owner, "We decided on Postgres for billing.")
    provider.script(
        "extract", {"memories": [fact("We decided on Postgres for billing"), fact("bought a yacht")]}
    )
    schedule_nightly()
    work()

    assert owner.memories().get().sources.get().message == conversation.messages.get()
    assert owner.notes().get().distilled


def test_an_old_note_is_distilled_before_it_is_deleted(owner, provider):
    provider.script("journal", {"note": "Chose Postgres for billing."})
    tell(owner, "We decided on Postgres for billing.", at=days_ago(31))
    provider.defaults["extract"] = Fail(500)
    schedule_nightly()
    exhaust_retries("distil")
    assert JournalNote.objects.count() == 1

    provider.defaults["extract"] = {"memories": [fact("We decided on Postgres for billing")]}
    settle(owner)
    assert remembered(owner) == ["We decided on Postgres for billing"]
    assert not JournalNote.objects.exists()
    assert not Job.objects.exists()


def test_local_distilling_keeps_a_requirement_with_its_quote(owner):
    tell(owner, "Invoices must never be deleted.", at=days_ago(31))
    schedule_nightly()
    work()

    assert owner.memories().get().sources.get().quote == "Invoices must never be deleted"
    assert not JournalNote.objects.exists()
