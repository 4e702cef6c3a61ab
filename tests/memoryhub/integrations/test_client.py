import asyncio
import subprocess
import sys

import pytest
from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.runnables.history import RunnableWithMessageHistory
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_config

from memories.models import Conversation, Item
from memoryhub.client import AsyncMemoryHub, MemoryHub, MemoryHubError
from memoryhub.client.history import MemoryHubHistory
from memoryhub.client.middleware import MemoryHubMiddleware
from memoryhub.client.store import MemoryHubStore
from tests.helpers import tables_holding, work
from tests.memoryhub.integrations.helpers import transcripts, wipe_fully
from tests.provider import Provider, Say

IMPORTS = """
import sys
import memoryhub.client
assert not {"langchain", "langchain_core", "langgraph"} & sys.modules.keys()
import memoryhub.client.history, memoryhub.client.middleware, memoryhub.client.store
assert not {"django", "celery", "memories"} & sys.modules.keys()
"""


@pytest.fixture
def own_provider():
    """The app's own model. The server stays in local mode."""
    with Provider() as server:
        yield server


@pytest.fixture
def model(own_provider):
    return ChatOpenAI(base_url=own_provider.url, api_key="unused", model="scripted")


@tool
def keep_note(text: str, runtime: ToolRuntime) -> str:
    """Keeps a note."""
    runtime.store.put(("notes",), "latest", {"text": text})
    return "kept"


def sent(provider):
    return [message["content"] for message in provider.calls()[-1]["body"]["messages"]]


def test_the_client_imports_none_of_the_server_and_only_adapters_import_langchain():
    subprocess.run([sys.executable, "-c", IMPORTS], check=True)


def test_the_plain_client(hub, server, stranger_key):
    memory = hub.remember("I am allergic to peanuts", pinned=True)
    conversation = hub.open_conversation("a/b 一", title="Monday")
    hub.add_messages(conversation["id"], [{"role": "tool", "content": str(n)} for n in range(205)])

    assert (
        hub.open_conversation("a/b 一")["id"] == hub.find_conversation("a/b 一")["id"] == conversation["id"]
    )
    assert [message["content"] for message in hub.messages(conversation["id"])] == list(map(str, range(205)))
    assert [hit["id"] for hit in hub.search("peanuts")] == [memory["id"]]
    assert "peanuts" in hub.context("A snack?")["messages"][0]["content"]
    with MemoryHub(server, stranger_key) as other, pytest.raises(MemoryHubError, match=r"404.*no memory"):
        assert other.find_conversation("a/b 一") is other.find_conversation(conversation["id"]) is None
        other.forget(memory["id"])
    assert hub.forget(memory["id"])["removed"]["memory"] == 1
    assert hub.flush() is None and hub.status() == {"pending": 0, "failed": 0}
    assert hub.wipe()["status"] == "pending"


def test_the_async_client_serves_many_end_users(server, service_key):
    async def run():
        async with AsyncMemoryHub(server, service_key) as hub:
            ming, other = hub.for_user("小明"), hub.for_user("小红")
            await ming.remember("我对花生过敏")
            return await asyncio.gather(ming.memories(), other.memories())

    assert [[memory["text"] for memory in own] for own in asyncio.run(run())] == [["我对花生过敏"], []]


@pytest.mark.parametrize("how", ["invoke", "ainvoke"])
def test_an_agent_recalls_uses_the_store_and_records_each_turn_once(hub, user, model, own_provider, how):
    hub.remember("I am allergic to peanuts")
    call = {
        "id": "c1",
        "type": "function",
        "function": {"name": "keep_note", "arguments": '{"text": "oats"}'},
    }
    own_provider.script("reply", Say(finish="tool_calls", tool_calls=[call]), "Try oats.", "Welcome.")
    agent = create_agent(
        model,
        [keep_note],
        system_prompt="You are Quill.",
        middleware=[MemoryHubMiddleware(hub)],
        store=MemoryHubStore(hub),
        checkpointer=InMemorySaver(),
    )

    def say(text):
        state = getattr(agent, how)({"messages": [text]}, {"configurable": {"thread_id": "t1"}})
        return asyncio.run(state) if how == "ainvoke" else state

    state = say("Which snack suits my allergy?")
    system, *rest = sent(own_provider)
    assert system.startswith("You are Quill.") and "peanuts" in system and len(rest) == 3
    assert "peanuts" not in str(state)
    say("Thanks")

    assert own_provider.prompts()[-1].count("Try oats.") == 1
    assert transcripts() == [["Which snack suits my allergy?", "Try oats.", "Thanks", "Welcome."]]
    assert Item.objects.get().value == {"text": "oats"}
    wipe_fully(user)
    assert not tables_holding("oats")


def test_one_agent_with_no_checkpointer_keeps_each_end_users_thread(server, service_key, model, own_provider):
    hub = MemoryHub(server, service_key, end_user=lambda: get_config()["configurable"]["user_id"])
    agent = create_agent(model, middleware=[MemoryHubMiddleware(hub)])

    def say(user_id, text):
        agent.invoke({"messages": [text]}, {"configurable": {"thread_id": 1, "user_id": user_id}})
        return sent(own_provider)

    say("1", "Think of a number")
    assert say("10", "Hello") == ["Hello"]
    assert say("1", "Double it") == ["Think of a number", "Understood.", "Double it"]


def test_a_message_history_is_learned_from_and_honours_forgetting(
    hub, server, user, stranger_key, model, own_provider
):
    chain = RunnableWithMessageHistory(model, lambda session_id: MemoryHubHistory(hub, session_id))
    session = {"configurable": {"session_id": "s1"}}
    chain.invoke("I collect stamps", session)
    asyncio.run(chain.ainvoke("I keep bees", session))
    assert sent(own_provider) == ["I collect stamps", "Understood.", "I keep bees"]
    assert MemoryHubHistory(MemoryHub(server, stranger_key), "s1").messages == []

    work()
    [stamps] = [memory for memory in hub.memories() if "stamps" in memory["text"]]
    hub.forget(stamps["id"])
    chain.invoke("Go on", session)
    assert "stamps" not in str(sent(own_provider)) and "I keep bees" in sent(own_provider)

    other = MemoryHubHistory(hub, "s2")
    other.add_messages([HumanMessage("Hi"), AIMessage(""), ToolMessage("42", tool_call_id="c1")])
    assert [message.content for message in other.messages] == ["Hi"]
    other.clear()
    assert Conversation.objects.count() == 1
    wipe_fully(user)
    assert not tables_holding("bees")
