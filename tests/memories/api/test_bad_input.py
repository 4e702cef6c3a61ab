import json
from uuid import uuid4

import pytest
from django.db import connection
from django.test import Client

from tests.helpers import in_threads

ECHO = "zanzibar"


@pytest.mark.parametrize(
    ("status", "line", "body", "names"),
    [
        (404, f"GET /{ECHO}", None, "route"),
        (404, "POST /", None, "route"),
        (404, "POST /memories/", {"text": ECHO}, "route"),
        (405, "PUT /memories", None, "GET, POST"),
        (400, "POST /memories", b'{"text": "zanzibar', "not valid JSON"),
        (400, "POST /memories", b'{"text": "zanzibar\xff"}', "UTF-8"),
        (400, "POST /memories", json.dumps({"text": ECHO}).encode("utf-16"), "UTF-8"),
        (400, "POST /memories", b'{"text": "a", "metadata": {"n": NaN}}', "finite"),
        (422, "POST /memories", b'{"text": "a", "metadata": {"n": 1e999}}', "metadata: JSON numbers"),
        (
            422,
            "POST /search",
            {"query": "a", "filters": dict.fromkeys(range(101), 1)},
            "filters: It holds more",
        ),
        (422, "POST /context", {"query": "a", "sections": ["profile"] * 101}, "sections must"),
        (400, "POST /search", b'{"query": "a", "limit": %s}' % (b"9" * 5000), "digits"),
        (400, "POST /memories", b"[" * 200_000, "nested"),
        (422, "POST /memories", b'{"text": "a", "metadata": %s1%s}' % (b'{"a":' * 40, b"}" * 40), "nested"),
        (422, "POST /memories", [ECHO], "body: It must be a JSON object"),
        (422, "POST /memories", None, "body: Field required"),
        (422, "POST /memories", {"text": None}, "text: Field required"),
        (422, "POST /memories", {"text": " \n"}, "text: The text is empty"),
        (422, "POST /memories", {"text": "\0"}, "text:"),
        (422, "POST /memories", {"text": ECHO * 40}, "text: String should have at most 300"),
        (422, "POST /memories", {"text": "a", "kind": ECHO}, "kind: Input should be 'fact'"),
        (422, "POST /memories", {"text": "a", "expires_at": ECHO}, "expires_at:"),
        (422, "POST /memories", {"text": "a", "expires_at": "9999-12-31T23:59:59-23:00"}, "expires_at must"),
        (422, "POST /memories", {"text": "a", "metadata": {"a": ECHO * 600}}, "metadata is longer"),
        (422, "POST /memories", {"text": "a", "scope": "team"}, "team"),
        (422, "POST /search", {"query": ""}, "query:"),
        (422, "POST /search", {"query": "a", "limit": 201}, "limit:"),
        (422, "POST /search", {"query": "a", "sources": [ECHO]}, "sources[0]:"),
        (422, "POST /search", {"query": "a", "filters": {ECHO: 1}}, "filters: It holds an unknown field"),
        (422, "POST /search", {"query": "a", "now": "0001-01-01T00:00:00+14:00"}, "now must"),
        (422, "POST /context", {"query": " "}, "query:"),
        (422, "POST /context", {"query": "a", "sections": {ECHO: True}}, "sections must"),
        (422, "POST /context", {"query": "a", "conversation_id": ECHO}, "conversation_id:"),
        (422, "POST /context", {"query": "a", "max_tokens": 0}, "max_tokens:"),
        (422, "PATCH /settings", {"time_zone": ECHO}, "time_zone must"),
        (422, f"GET /memories/{ECHO}", None, "id: Input should be a valid UUID."),
        (422, "GET /memories/%00", None, "id:"),
        (404, "DELETE /end-users/a%00", None, "end user"),
        (422, "GET /memories?limit=201", None, "limit:"),
        (422, f"GET /memories?status={ECHO}", None, "status:"),
        (422, f"GET /memories?cursor={ECHO}", None, "cursor"),
        (422, "GET /memories?cursor=%E9%99%88", None, "cursor"),
        (422, f"GET /memories?cursor={'f' * 32}", None, "cursor"),
        (400, "GET /memories?" + "a=1&" * 2000, None, "too many fields"),
        (422, f"GET /export?format={ECHO}", None, "format:"),
        (422, "POST /imports", {"file": ECHO}, "file: Field required"),
    ],
    ids=lambda value: str(value)[:24].encode("ascii", "replace").decode(),
)
def test_a_refusal_names_the_cause_and_not_the_input(api, status, line, body, names):
    detail = api.refused(status, line, body)
    assert names in detail and ECHO not in detail


def test_a_bad_message_is_named_and_none_of_its_batch_is_stored(api):
    messages = f"/conversations/{api('POST /conversations')['id']}/messages"
    good = {"role": "user", "content": "Hello"}
    for batch, place in [
        ([good, good | {"content": " "}], "messages[1].content"),
        ([good, good | {"content": "a" * 100_001}], "messages[1].content"),
        ([good, good | {"role": "narrator"}], "messages[1].role"),
        ([good] * 201, "at most 200"),
        ([], "at least 1"),
    ]:
        assert place in api.refused(422, f"POST {messages}", {"messages": batch})
    assert api(f"GET {messages}")["items"] == []
    at_the_limits = [good] * 199 + [good | {"content": "word " * 20_000}]
    assert len(api(f"POST {messages}", {"messages": at_the_limits})["items"]) == 200


def test_nul_and_half_a_surrogate_are_cleaned(api):
    dirty, cleaned = "be\0es \ud83d", "bees \ufffd"
    memory = api.add(dirty, key=dirty, metadata={dirty: [dirty]}, **{dirty: 1})
    assert (memory["text"], memory["key"], memory["metadata"]) == (cleaned, cleaned, {cleaned: [cleaned]})
    assert api.found(dirty, key=dirty, metadata={dirty: [dirty]}) == [cleaned]
    assert api.texts("/memories?key=be%00es%20%FF") == [cleaned]
    assert api("GET /entities?query=%00%ED%A0%BD")["items"] == []
    conversation, [message] = api.say(dirty, title=dirty)
    assert message["content"] == api(f"GET /conversations/{conversation}")["title"] == cleaned


@pytest.mark.parametrize("name", ["X-End-User", "X-Space"])
@pytest.mark.parametrize("value", ["%00", "%ED%A0%BD", "%FF", "\xff", "a" * 300])
def test_a_bad_header_is_refused(api, name, value):
    response = api.send("GET /memories", headers={name: value})
    assert response.status_code in (400, 422) and name in response.json()["detail"]


def test_a_query_string_is_utf_8_whatever_the_content_type_says(api):
    api.add("I keep bees", key="蜜蜂")
    latin = {"Content-Type": "text/plain; charset=latin-1"}
    assert len(api("GET /memories?key=%E8%9C%9C%E8%9C%82", headers=latin)["items"]) == 1


def test_a_broken_upload_is_refused(api):
    for content_type in ("multipart/form-data", "multipart/form-data; boundary=x"):
        response = Client().generic(
            "POST", "/api/v1/imports", b"--x\r\nbroken", content_type, headers=api.headers
        )
        assert response.status_code in (400, 422) and response.json()["detail"]
    assert "empty" in api.upload("notes.md", b"").json()["detail"]


def test_a_body_past_the_limit_is_refused(api):
    assert "64 MB" in api.refused(413, "POST /memories", b" " * (64 * 2**20 + 1))


def test_what_is_optional_may_be_null_or_absent(api):
    for body in (None, b"null", {}, {"title": None, "temporary": None, "user_id": str(uuid4())}):
        assert api("POST /conversations", body)["title"] == ""
    nulls = dict.fromkeys(["kind", "key", "scope", "pinned", "expires_at", "metadata"])
    assert api.add("I keep bees", **nulls)["scope"] == "private"
    assert api.found("bees", limit=None, sources=None, now=None, filters=None) == ["I keep bees"]
    assert api.texts("/memories?cursor=&kind=&status=&limit=") == ["I keep bees"]


def test_a_lost_database_is_a_503(transactional_db, api):
    backend = connection.connection.info.backend_pid
    [ended] = in_threads(
        lambda: connection.cursor().execute("SELECT pg_terminate_backend(%s, 5000)", [backend])
    )
    ended.result()
    assert "database" in api.refused(503, "GET /memories")
    connection.close()
    api("GET /memories")
