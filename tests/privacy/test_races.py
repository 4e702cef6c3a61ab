"""An erasure lands, on a connection of its own, while other work has read the vault and not yet written."""

import threading

import pytest
from django.db import connection, transaction

from chat.asking import ask, ask_again
from memories import jobs
from memories.errors import ErasedError
from memories.forgetting import erase
from memories.models import Memory, Message
from memories.vaults.locking import locked
from memories.vaults.owners import owner_access
from memories.writing.conversations import start_conversation
from memories.writing.editing import add_memory
from privacy.wipe import wipe
from tests.helpers import eventually, fact, finish, in_threads, remembered, say, settle, tables_holding, work
from tests.provider import Say

pytestmark = pytest.mark.django_db(transaction=True)

ERASURES = {
    "wipe": lambda access: wipe(access),
    "forget": lambda access: erase(
        access, access.memories().get(text="I collect stamps"), delete_messages=True
    ),
}


@pytest.fixture(params=ERASURES)
def erasure(request, user):
    return lambda: ERASURES[request.param](owner_access(user))


def race(provider, purpose, answer, job, erasure):
    """Holds the model's answer back until the erasure has committed."""
    release = threading.Event()
    provider.script(purpose, Say(answer, wait=release))
    [running] = in_threads(job)
    eventually(lambda: provider.calls(purpose))
    assert "stamps" in provider.prompts(purpose)[0]
    erasure()
    release.set()
    return running


def someone_waits_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted")
        return cursor.rowcount


@pytest.mark.parametrize(
    ("kind", "purpose", "answer"),
    [
        ("learn", "extract", '{"memories": [{"quote": "I collect stamps", "text": "I collect stamps"}]}'),
        ("summarise", "summarise", '{"summary": "They collect stamps."}'),
        ("journal", "journal", '{"note": "They collect stamps."}'),
    ],
)
def test_erasure_against_a_job_that_waits_on_the_model(owner, provider, erasure, kind, purpose, answer):
    add_memory(owner, "I collect stamps")
    say(owner, "I collect stamps", *[f"Explain step {number}" for number in range(21)])
    jobs.flush(owner.vault)

    race(provider, purpose, answer, lambda: work(kind), erasure).result(60)
    settle(owner)

    assert tables_holding("stamps") == []


def test_work_that_an_erasure_overtook_reruns_on_what_remains(user, owner, provider):
    add_memory(owner, "I collect stamps")
    say(owner, "I collect stamps", "I teach maths")
    provider.defaults["extract"] = {"memories": [fact("I teach maths")]}

    race(
        provider,
        "extract",
        '{"memories": []}',
        lambda: work("learn"),
        lambda: ERASURES["forget"](owner_access(user)),
    ).result(60)

    assert remembered(owner) == ["I teach maths"]
    assert "stamps" not in provider.prompts("extract")[1]


def test_erasure_against_indexing(owner, erasure):
    """The indexer has embedded the text and is waiting for the lock, which the erasure holds."""
    add_memory(owner, "I collect stamps")
    say(owner, "I collect stamps")

    with transaction.atomic(), locked(owner.vault):
        [indexing] = in_threads(lambda: work("index"))
        eventually(someone_waits_for_a_lock)
        erasure()
    indexing.result(60)
    work()

    assert tables_holding("stamps") == []


def test_erasure_against_a_streaming_reply(owner, provider, erasure):
    add_memory(owner, "I collect stamps", pinned=True)
    exchange = ask(owner, start_conversation(owner), "Suggest a gift")

    with pytest.raises(ErasedError):
        race(provider, "reply", "You collect stamps.", lambda: finish(exchange), erasure).result(60)
    work()

    assert tables_holding("stamps") == []


def test_a_reply_that_an_erasure_overtook_offers_a_retry(user, owner, provider):
    add_memory(owner, "I collect stamps", pinned=True)
    exchange = ask(owner, start_conversation(owner), "Suggest a gift")
    with pytest.raises(ErasedError):
        race(
            provider,
            "reply",
            "More stamps.",
            lambda: finish(exchange),
            lambda: ERASURES["forget"](owner_access(user)),
        ).result(60)

    assert (exchange.reply.state, exchange.reply.cause, exchange.reply.content) == ("failed", "erased", "")
    finish(ask_again(owner_access(user), exchange.conversation))
    assert "stamps" not in provider.prompts("reply")[-1]
    assert Message.objects.get(role="assistant").state == "complete"
    assert not Memory.objects.exists()
