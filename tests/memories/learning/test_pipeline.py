"""What is learned with no chat model, through the whole write path."""

from datetime import UTC, date, datetime

import pytest

from memories.models import Memory, Passage
from memories.recall.search import search
from memories.writing.conversations import start_conversation
from memories.writing.editing import add_memory
from memories.writing.messages import NewMessage, add_messages
from memories.writing.vault_settings import change_settings
from tests.helpers import chat, days_ago, remembered, say, settle, shown, tell, work


def test_a_memory_shows_the_words_that_it_came_from(owner):
    conversation = tell(owner, "My name is Ada and I'm allergic to peanuts")

    assert remembered(owner) == ["I'm allergic to peanuts", "My name is Ada"]
    source = owner.memories().get(key="name").sources.get()
    assert (source.message, source.quote) == (conversation.messages.get(), "My name is Ada")


def test_nothing_is_learned_from_what_is_no_statement(owner):
    tell(owner, "hi", "谢谢", "what's 12×9?", "今天下雨了", "write a poem about autumn")
    tell(owner, "If I lived in Paris I'd cycle", "Do I like jazz?", "Translate: I am a nurse")
    tell(owner, "hm", conversation=say(owner, "I'm fond of jazz", role="assistant"))

    assert remembered(owner) == []


def test_asking_what_is_known_adds_nothing(owner):
    conversation = chat(owner, "I keep bees").conversation
    work()
    for _ in range(20):
        assert "I keep bees" in chat(owner, "what do you know about me?", conversation).reply.content
    settle(owner)

    assert owner.memories().get().sources.count() == 1
    assert [hit.text for hit in search(owner, "bees", sources=["messages"])].count("I keep bees") == 1


def test_two_quick_statements_need_no_third_message(owner):
    conversation = say(owner, "I'm vegan")
    say(owner, "and I avoid gluten", conversation=conversation)
    work()

    assert remembered(owner) == ["I avoid gluten", "I'm vegan"]


@pytest.mark.parametrize(
    ("zone", "text", "said_at", "day"),
    [
        ("UTC", "I passed my exam yesterday", datetime(2025, 3, 10, 9, tzinfo=UTC), date(2025, 3, 9)),
        ("Asia/Shanghai", "明天去看牙", datetime(2025, 5, 31, 16, 30, tzinfo=UTC), date(2025, 6, 2)),
    ],
)
def test_an_event_is_dated_from_when_and_where_it_was_said(owner, zone, text, said_at, day):
    change_settings(owner, time_zone=zone)
    tell(owner, text, at=said_at)

    assert owner.local_time(Memory.objects.get().occurred_at).date() == day


def test_a_failing_embedder_loses_no_fact(owner, settings, provider):
    settings.CHAT_URL, settings.EMBED_MODEL = "", "absent"
    provider.shutdown()
    provider.server_close()
    settings.EMBED_URL = provider.url
    tell(owner, "I keep bees. I play the cello. I live in Leeds.")

    assert search(owner, "cello", sources=["memories"])[0].text == "I play the cello"
    assert len(remembered(owner)) == 3

    settings.EMBED_URL = ""
    settle(owner)
    assert not Passage.objects.filter(embedding=None).exists()


def test_a_repeat_adds_a_source_and_confidence(owner):
    tell(owner, "I play the cello")
    before = owner.memories().get().confidence
    tell(owner, "i play the cello!")

    memory = owner.memories().get()
    assert memory.sources.count() == 2
    assert memory.confidence > before


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("My locker is 214", "My locker is 241"),
        ("我喝咖啡", "我不喝咖啡了"),
        ("I live in Chengdu", "I live in Lisbon"),
        ("我住在成都", "我住在西安"),
    ],
)
def test_a_change_supersedes_and_keeps_the_period(owner, old, new):
    first, second = days_ago(9), days_ago(2)
    tell(owner, old, at=first)
    tell(owner, new, at=second)

    assert (remembered(owner), remembered(owner, "superseded")) == ([new], [old])
    history = owner.memories().get(text=old)
    assert (history.stated_at, history.superseded_at) == (first, second)
    assert old not in shown(owner, old).replace(new, "")


def test_what_can_all_be_true_retires_nothing(owner):
    for text in (
        "I live in Chengdu",
        "my sister lives in Xi'an",
        "I have a cat",
        "I like tea",
        "I like coffee",
    ):
        tell(owner, text)
    tell(owner, "I'm in Xi'an this week and I got a dog")

    assert remembered(owner, "superseded") == []
    assert not owner.conflicts().exists()


def test_an_old_chat_stored_later_does_not_win(owner):
    tell(owner, "I live in Lisbon", at=datetime(2025, 1, 1, tzinfo=UTC))
    tell(owner, "I live in Oslo", at=datetime(2023, 1, 1, tzinfo=UTC))

    assert remembered(owner) == ["I live in Lisbon"]


def test_the_latest_saying_counts_against_one_from_in_between(owner):
    for text, days in (("I live in Lisbon", 30), ("I live in Lisbon", 1), ("I live in Oslo", 10)):
        tell(owner, text, at=days_ago(days))

    assert remembered(owner) == ["I live in Lisbon"]


def test_moving_back_makes_the_first_home_current_again(owner):
    for text, days in (("I live in Lisbon", 30), ("I live in Oslo", 10), ("I live in Lisbon", 1)):
        tell(owner, text, at=days_ago(days))

    assert remembered(owner) == ["I live in Lisbon"]
    assert "Oslo" not in shown(owner, "where do I live?")


def test_named_speakers_do_not_overwrite_each_other(owner):
    said = [
        NewMessage("user", "I live in Oslo", name="Kim"),
        NewMessage("user", "I live in Lima", name="Lou"),
    ]
    add_messages(owner, start_conversation(owner), said)
    work()

    assert sorted(owner.memories().active().values_list("speaker", flat=True)) == ["Kim", "Lou"]


def test_a_given_key_holds_one_value(owner):
    add_memory(owner, "Blue", key="theme")
    add_memory(owner, "Blue", key="mood")
    add_memory(owner, "Something warmer, like amber", key="theme")
    for hobby in ("Chess", "Rowing"):
        add_memory(owner, hobby, key="hobby")

    assert sorted(owner.memories().active().values_list("key", "text")) == [
        ("hobby", "Chess"),
        ("hobby", "Rowing"),
        ("mood", "Blue"),
        ("theme", "Something warmer, like amber"),
    ]
