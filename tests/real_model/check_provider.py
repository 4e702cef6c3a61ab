"""Against a real model server. Opt-in: the file's name keeps it out of an ordinary run. See docs/contributing.md.

However weak the model, the reply must stream, and no memory may exist without words that the user said.
"""

import os

import pytest

from chat.asking import ask
from memories import jobs
from memories.models import Job, Message
from memories.writing.conversations import start_conversation
from tests.helpers import exhaust_retries, finish, say

SAID = [
    "My name is Ada and I'm allergic to peanuts",
    "我叫陈晨，负责支付系统",
    "If I lived in Paris I'd cycle",
    "I keep bees",
]


@pytest.fixture(autouse=True)
def real_provider(settings):
    settings.CHAT_URL, settings.CHAT_MODEL = os.environ["REAL_CHAT_URL"], os.environ["REAL_CHAT_MODEL"]
    settings.CHAT_KEY, settings.PROVIDER_TIMEOUT = os.environ.get("REAL_CHAT_KEY", ""), 240
    settings.CHAT_EXTRA_BODY = settings.BACKGROUND_EXTRA_BODY = {"max_tokens": 150}


def test_a_reply_streams(owner):
    exchange = ask(owner, start_conversation(owner), "Name the capital of France in one short sentence.")

    pieces = finish(exchange)

    assert len(pieces) > 1
    assert exchange.reply.content == "".join(pieces)


@pytest.mark.parametrize("text", SAID)
def test_no_memory_without_a_real_quote(owner, text):
    say(owner, text)
    jobs.flush(owner.vault)
    exhaust_retries("learn")

    for memory in owner.memories():
        assert memory.sources.get().quote in text
    # Either the model's answer passed every check, or the failure is on show, and it is the model's.
    causes = set(Job.objects.filter(failed=True).values_list("cause", flat=True))
    print(f"memories: {owner.memories().count()}, failures: {causes or 'none'}")
    assert causes <= {"unreadable", "invented", "cut", "empty"}
    assert Message.objects.get().learning == ("set_aside" if causes else "done")
