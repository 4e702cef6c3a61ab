"""What the provider turns down once does not cost anything else."""

import pytest

from chat.replies import ask_again
from memories.errors import ProviderError
from memories.recall.search import search
from memories.transcript import start_conversation
from tests.helpers import chat, fact, finish, remembered, settle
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
