from datetime import UTC, datetime

import pytest

from memories.errors import Invalid, NotFound
from memories.language.text import fingerprint
from memories.models import Message
from memories.writing.conversations import start_conversation
from memories.writing.editing import add_memory
from memories.writing.messages import NewMessage, add_messages
from memories.writing.vault_settings import change_settings
from tests.helpers import say, settle, shown


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (NewMessage("user", " \n"), "content is empty"),
        (NewMessage("user", "\0"), "content is empty"),
        (NewMessage("user", "x" * 100_001), "longer than 100000"),
        (NewMessage("wizard", "hello"), "role must be"),
        (NewMessage("user", "hello", created_at=datetime.max.replace(tzinfo=UTC)), "created_at must be"),
    ],
)
def test_one_bad_message_refuses_the_batch_and_names_the_cause(owner, message, cause):
    with pytest.raises(Invalid, match=cause):
        add_messages(owner, start_conversation(owner), [NewMessage("user", "fine"), message])

    assert not Message.objects.exists()


def test_what_postgres_cannot_store_is_cleaned_all_the_way_through(owner):
    conversation = say(owner, "I keep\0 bees \ud83d")
    add_memory(owner, "I\0 row \udc00", metadata={"a\0": ["\ud800"]})
    settle(owner)

    assert conversation.messages.get().content == "I keep bees \ufffd"
    assert "bees" in shown(owner, "bees\0 \ud800")


def test_a_time_with_no_offset_is_the_persons_own(owner):
    change_settings(owner, time_zone="Asia/Shanghai")
    conversation = say(owner, "hello", at=datetime(2025, 6, 1, 8))  # noqa: DTZ001

    assert conversation.messages.get().created_at == datetime(2025, 6, 1, tzinfo=UTC)


def test_nobody_writes_to_anothers_conversation(owner, stranger):
    with pytest.raises(NotFound):
        say(stranger, "hello", conversation=start_conversation(owner))


def test_fingerprints_ignore_punctuation_but_not_meaning():
    assert fingerprint("I play the cello.") == fingerprint("i play the  cello!")
    assert len({fingerprint(f"It is {what}") for what in ("C", "C++", "C#", "1.5", "15", "-1.5")}) == 6
