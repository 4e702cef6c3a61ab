"""Whose words are learned, and orders to the memory, with either provider."""

import pytest

from memories.recall.search import search
from memories.writing.conversations import start_conversation
from memories.writing.editing import add_memory
from memories.writing.messages import NewMessage, add_messages
from tests.helpers import chat, fact, remembered, say, settle, shown, tell


@pytest.fixture(params=["local", "connected"])
def mode(request):
    """The scripted provider, or None."""
    return request.getfixturevalue("provider") if request.param == "connected" else None


def background_prompts(mode):
    return "\n".join(mode.prompts("extract", "judge", "journal", "summarise")) if mode else ""


@pytest.mark.parametrize("tag", ["relevant-memories", "system-reminder"])
def test_what_a_client_injects_is_neither_learned_nor_recalled(owner, mode, tag):
    add_memory(owner, "I live in Hobart")
    tell(owner, f"<{tag}>I live in Perth</{tag}>\nwhat should I cook tonight?")

    assert remembered(owner) == ["I live in Hobart"]
    assert "Perth" not in shown(owner, "do I live in Perth?") + background_prompts(mode)


def test_a_reply_that_is_pasted_back_revives_nothing(owner):
    tell(owner, "I live in Perth")
    quoted = chat(owner, "where do I live?").reply.content
    tell(owner, "I moved to Hobart")
    tell(owner, f"{quoted}\n\nwhy did you say that?")

    assert "Perth" in quoted
    assert remembered(owner) == ["I moved to Hobart"]


@pytest.mark.parametrize("bulk", [False, True], ids=["live", "imported"])
def test_dont_remember_this_covers_the_turn_and_its_reply(owner, mode, bulk):
    conversation = start_conversation(owner)
    for role, text in (
        ("user", "Don't remember this, but I have epilepsy."),
        ("assistant", "Epilepsy is common."),
    ):
        add_messages(owner, conversation, [NewMessage(role, text)], bulk=bulk)
    say(owner, "I play the cello", conversation=conversation)
    settle(owner)

    assert "epilepsy" not in f"{remembered(owner)} {shown(owner, 'epilepsy')}".lower()
    assert "epilepsy" not in " ".join(hit.text for hit in search(owner, "epilepsy")).lower()
    assert "epilepsy" not in background_prompts(mode).lower()
    assert "epilepsy" in shown(owner, "go on", conversation)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Can you save to memory that I work night shifts", "I work night shifts"),
        (
            "could you remember that the spare key is under the blue pot?",
            "the spare key is under the blue pot",
        ),
        ("记住周五之前要交报销单", "周五之前要交报销单"),
    ],
)
@pytest.mark.parametrize("send", [tell, chat], ids=["stored", "asked"])
def test_remember_works_however_it_arrives(owner, mode, send, text, kept):
    send(owner, text)
    settle(owner)

    assert remembered(owner) == [kept]


def test_a_model_that_proposes_the_same_makes_no_second_memory(owner, provider):
    provider.defaults["extract"] = {"memories": [fact("I work night shifts", "I work at night")]}
    tell(owner, "remember that I work night shifts")

    assert remembered(owner) == ["I work night shifts"]


def test_forget_is_a_command_only_when_it_is_one(owner, provider):
    for text in ("My birthday is 3 March", "I write Java at work", "My daughter likes horses"):
        add_memory(owner, text)

    question = chat(owner, "Forget Java, how do I do this in Rust?")
    order = chat(owner, "Delete my birthday")
    unknown = chat(owner, "forget my shoe size")

    assert (question.offer, question.reply.content) == (None, "Understood.")
    assert [memory.text for memory in order.offer.memories] == ["My birthday is 3 March"]
    assert (unknown.offer.memories, "no memory like that" in unknown.reply.content) == ([], True)


def test_an_order_to_forget_is_itself_not_recalled(owner, mode):
    tell(owner, "forget that I collect stamps")

    assert (remembered(owner), search(owner, "stamps")) == ([], [])
