"""The ways in which real providers differ, each played by the scripted server."""

from itertools import pairwise

import pytest

from memories.errors import ProviderError
from memories.vaults.spaces import change_space
from memories.writing.conversations import start_conversation
from memories.writing.editing import add_memory
from tests.helpers import chat, exhaust_retries, fact, remembered, say, work
from tests.provider import Fail


def test_no_other_key_and_no_trace_leaves(owner, provider, settings, monkeypatch):
    settings.CHAT_KEY = ""
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-another-host")
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    monkeypatch.setenv("LANGSMITH_ENDPOINT", provider.url)
    chat(owner, "hello")

    from langsmith.utils import tracing_is_enabled

    [call] = provider.calls()
    assert call["path"] == "/v1/chat/completions"
    assert "meant-for-another-host" not in str(call)
    assert not tracing_is_enabled()


def test_dashscope_wants_the_word_json_no_schema_and_thinking_off(owner, provider, settings):
    def dashscope(body):
        if body["response_format"] != {"type": "json_object"} or "json" not in str(body["messages"]):
            return Fail(400, "'messages' must contain the word 'json'")
        return None if body.get("enable_thinking") is False else Fail(400, "enable_thinking must be false")

    provider.quirk = dashscope
    provider.defaults["extract"] = {"memories": [fact("我养了一只猫")]}
    settings.BACKGROUND_EXTRA_BODY = {"enable_thinking": False}
    say(owner, "我养了一只猫")
    work("learn")

    assert remembered(owner) == ["我养了一只猫"]


def test_a_message_that_moderation_refuses_does_not_block_later_turns(owner, provider):
    refusal = Fail(400, "Input data may contain inappropriate content.", "data_inspection_failed")
    provider.quirk = lambda body: refusal if "forbidden topic" in str(body) else None
    conversation = start_conversation(owner)
    with pytest.raises(ProviderError, match="moderation"):
        chat(owner, "Discuss the forbidden topic", conversation)
    work()

    assert chat(owner, "Discuss another topic", conversation).reply.content == "Understood."
    assert conversation.messages.get(position=1).content == "Discuss the forbidden topic"


def test_deepseeks_blank_json_is_asked_for_again(owner, provider):
    provider.script("extract", "      ", {"memories": [fact("I keep bees")]})
    say(owner, "I keep bees")
    exhaust_retries("learn")

    assert remembered(owner) == ["I keep bees"]


def test_a_thinking_switch_and_a_length_limit_go_out_as_written(owner, provider, settings):
    settings.CHAT_EXTRA_BODY = {"thinking": {"type": "disabled"}, "max_tokens": 500}
    chat(owner, "hello")

    body = provider.calls()[0]["body"]
    assert (body["thinking"], body["max_tokens"]) == ({"type": "disabled"}, 500)
    assert "max_completion_tokens" not in body


@pytest.mark.parametrize("answer", ["<think>Let me see.</think>\n\nA <think> tag.", "\n A <think> tag."])
def test_inline_thinking_stays_out_of_the_reply(owner, provider, answer):
    provider.script("reply", answer)

    assert chat(owner, "hello").reply.content == "A <think> tag."


def test_the_prompt_can_be_kept_inside_ollamas_small_context(owner, provider, settings):
    settings.CONTEXT_TOKENS = 2500
    provider.quirk = lambda body: "cut silently" if len(str(body["messages"])) > 3000 else None
    conversation = say(owner, *["这是一段很长的中文对话内容。" * 40] * 30)

    assert chat(owner, "继续", conversation).reply.content == "Understood."


def test_a_strict_template_gets_one_system_message_and_alternating_roles(owner, provider):
    def strict(body):
        roles = [message["role"] for message in body["messages"]]
        in_order = roles[:2] == ["system", "user"] and "system" not in roles[1:]
        return (
            None
            if in_order and all(a != b for a, b in pairwise(roles))
            else Fail(400, "roles must alternate")
        )

    provider.quirk = strict
    provider.script("reply", Fail(500))
    change_space(owner, owner.space, instructions="Be kind.")
    add_memory(owner, "My name is Ada")
    conversation = start_conversation(owner)
    with pytest.raises(ProviderError, match="5xx"):
        chat(owner, "first question", conversation)

    assert chat(owner, "second question", conversation).reply.content == "Understood."
    assert "first question" in provider.prompts()[-1]
