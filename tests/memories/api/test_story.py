"""From a first message to a wipe, with each kind of key."""

import json

import pytest

from tests.helpers import work

MEMORY = {"id", "text", "kind", "origin", "key", "status", "scope", "space", "confidence", "pinned"}
MEMORY |= {"stated_at", "occurred_at", "expires_at", "metadata", "sources"}
HIT = {"type", "id", "text", "score", "created_at"}


@pytest.mark.parametrize(("caller", "space"), [("api", "default"), ("personal", "Notes")])
def test_what_is_said_is_learned_recalled_exported_and_wiped(request, caller, space):
    api = request.getfixturevalue(caller)
    _, [message] = api.say("I'm allergic to peanuts")
    assert api("GET /status")["pending"] > 0
    api("POST /flush")
    work()
    assert api("GET /status") == {"pending": 0, "failed": 0}

    [memory] = api("GET /memories")["items"]
    assert set(memory) >= MEMORY
    assert (memory["origin"], memory["status"], memory["space"]) == ("extracted", "active", space)
    [source] = memory["sources"]
    assert (source["message_id"], source["quote"]) == (message["id"], "I'm allergic to peanuts")

    hits = api("POST /search", {"query": "peanuts"})["items"]
    assert {(hit["type"], hit["id"]) for hit in hits} >= {
        ("memory", memory["id"]),
        ("message", message["id"]),
    }
    assert set(hits[0]) >= HIT
    context = api("POST /context", {"query": "What am I allergic to?"})
    assert [turn["role"] for turn in context["messages"]] == ["system"]
    assert "peanuts" in context["messages"][0]["content"] and context["tokens"] > 0

    later = api("POST /conversations")["id"]
    reply = api(f"POST /conversations/{later}/replies", {"content": "What am I allergic to?"})
    assert "peanuts" in reply["message"]["content"]
    assert memory["id"] in [hit["id"] for hit in reply["recalled"]]

    assert "peanuts" in json.dumps(json.loads(api.send("GET /export").getvalue()))
    receipt = api("POST /erasures", {"confirm": True})
    assert receipt["status"] == "pending"
    assert api.texts() == api.found("peanuts") == api("GET /conversations")["items"] == []
    work()
    receipt = api(f"GET /erasures/{receipt['id']}")
    assert (receipt["status"], receipt["remaining"], receipt["removed"]["message"]) == ("done", 0, 3)


def test_an_export_can_be_imported_by_another_end_user(api):
    api.tell("I keep bees")
    other = api.but(end_user="grace")
    started = other.upload("vault.json", api.send("GET /export").getvalue()).json()
    assert started["status"] == "pending"
    work()
    done = other(f"GET /imports/{started['id']}")
    counts = [done[name] for name in ("status", "conversations", "messages", "memories", "skipped")]
    assert counts == ["done", 1, 1, 1, 0]
    assert other.texts() == api.texts() != []
    assert other("GET /imports")["items"] == [done]


def test_a_failed_import_says_why(api):
    started = api.upload("chats.json", b'[{"mapping": ').json()
    work()
    failed = api(f"GET /imports/{started['id']}")
    assert failed["status"] == "failed" and "JSON" in failed["detail"]


@pytest.mark.parametrize(
    ("format", "media"), [("markdown", "text/markdown"), ("csv", "text/csv"), ("json", "application/json")]
)
def test_export_formats(api, format, media):
    api.add("我对花生过敏")
    response = api.send(f"GET /export?format={format}")
    assert response["Content-Type"].startswith(media)
    assert "我对花生过敏" in response.getvalue().decode()
