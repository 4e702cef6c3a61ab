import threading

import httpx
import pytest

from memories.errors import explain
from memories.models import Message
from tests.helpers import eventually
from tests.memories.api.clients import events_in
from tests.provider import Fail, Say


def transcript(api, replies):
    messages = api(f"GET {replies.replace('replies', 'messages')}")["items"]
    return [(each["role"], each["content"], each["state"]) for each in messages]


def test_a_reply_is_made_with_memory_and_says_which(api, provider):
    memory = api.add("I keep bees")["id"]
    replies = api.new_replies()
    answer = api(f"POST {replies}", {"content": "Which bees do I keep? My card is 4111 1111 1111 1111"})
    assert (answer["message"]["content"], answer["question"]["masked"]) == ("Understood.", ["card"])
    assert [hit["id"] for hit in answer["recalled"]] == [memory]
    [prompt] = provider.prompts("reply")
    assert "I keep bees" in prompt and "4111" not in prompt
    [recall] = api(f"GET /messages/{answer['message']['id']}/recalls")["items"]
    assert recall["memory_id"] == memory


def test_a_provider_error_is_a_502_that_loses_no_message(api, provider):
    provider.script("reply", Fail(401, "Incorrect API key: sk-123"))
    replies = api.new_replies()
    response = api.send(f"POST {replies}", {"content": "Hello"})
    assert (response.status_code, response.json()) == (
        502,
        {"detail": explain("unauthorised"), "cause": "unauthorised"},
    )
    api(f"POST {replies}/retry")
    assert transcript(api, replies) == [
        ("user", "Hello", "complete"),
        ("assistant", "Understood.", "complete"),
    ]
    api.refused(409, f"POST {replies}/retry")


def test_an_order_to_forget_is_only_offered(api):
    memory = api.add("I collect stamps")["id"]
    answer = api(f"POST {api.new_replies()}", {"content": "Forget that I collect stamps"})
    assert (answer["offer"], [hit["id"] for hit in answer["recalled"]]) == ("forget", [memory])
    assert api.texts() == ["I collect stamps"]


def test_a_stream_ends_in_the_whole_answer_or_in_the_cause(live, provider):
    provider.script("reply", "你好\u2028there\nAda", Say("Half an ans", finish=None))
    replies = live.new_replies()
    response = live.send(f"POST {replies}", {"content": "Hello", "stream": True})
    assert response.headers["Content-Type"] == "text/event-stream"
    *deltas, (last, answer) = events_in(response)
    assert len(deltas) > 1 and last == "done"
    assert (
        "".join(delta["content"] for _, delta in deltas)
        == answer["message"]["content"]
        == "你好\u2028there\nAda"
    )
    cut = live.send(f"POST {replies}", {"content": "Go on", "stream": True})
    assert events_in(cut)[-1] == ("error", {"status": 502, "detail": explain("cut"), "cause": "cut"})


@pytest.mark.parametrize("headers", [{}, {"Idempotency-Key": "left"}])
def test_a_client_that_leaves_stops_the_reply(live, provider, headers):
    held, body = threading.Event(), {"content": "Hello", "stream": True}
    provider.script("reply", Say("Once upon a time", wait=held))
    replies = live.new_replies()
    with httpx.stream(
        "POST", f"{live.url}/api/v1{replies}", json=body, headers=live.headers | headers
    ) as stream:
        assert next(stream.iter_lines()) == "event: delta"
    eventually(Message.objects.filter(state="stopped").exists)
    held.set()
    assert transcript(live, replies)[-1] == ("assistant", "Once", "stopped")
    assert events_in(live.send(f"POST {replies}", body, headers=headers))[-1][0] == "done"
