import json
import re
from uuid import uuid4

import pytest
from django.conf import settings
from django.template.loader import render_to_string
from django.test import Client
from django.utils.module_loading import import_string

from memories.writing.editing import add_memory
from tests.helpers import say

HTMX = {"HX-Request": "true"}


@pytest.fixture
def client(client, user):
    client.force_login(user)
    return client


@pytest.mark.parametrize("path", ["/", "/accounts/login/", "/nowhere/"])
def test_pages_are_strict_and_never_cached(client, path):
    response = client.get(path)
    assert "no-store" in response["Cache-Control"]
    assert "default-src 'self'" in response["Content-Security-Policy"]
    assert "unsafe" not in response["Content-Security-Policy"]


def test_a_refusal_is_a_page_or_for_htmx_its_cause(client):
    path = f"/chat/{uuid4()}/"
    page, plain = client.get(path), client.get(path, headers=HTMX)
    assert page.status_code == plain.status_code == 404
    assert plain.text == "There is no conversation with that id."
    assert plain["Content-Type"].startswith("text/plain")
    assert plain.text in page.text and "<html" in page.text


def test_what_postgres_cannot_hold_never_reaches_a_view(client, owner):
    conversation = say(owner, "hello")
    assert client.get(f"/?space={owner.space.id}%00").status_code == 200
    assert client.post("/accounts/time-zone/", {"time_zone": "Asia/\0Shanghai"}).status_code == 302
    # UTF-7 can spell half a surrogate pair.
    half = client.get(
        f"/chat/{conversation.id}/messages/?after=0%2B2AA-", CONTENT_TYPE="text/plain; charset=utf-7"
    )
    assert half.status_code == 200
    assert client.get("/accounts/link/%00/").status_code == 404


def test_a_toast_for_htmx_comes_in_a_header_once(client, owner):
    response = client.post(f"/chat/share/{add_memory(owner, 'I keep bees').id}/", headers=HTMX)
    [toast] = json.loads(response["X-Toasts"])
    assert toast == {"text": "This memory is now used in all your spaces.", "level": "success"}
    assert toast["text"] not in client.get("/").text


def test_error_pages_need_no_login_and_no_request(db):
    assert "out of date" in Client(enforce_csrf_checks=True).post("/accounts/login/").text
    assert "MEMORYHUB_ALLOWED_HOSTS" in Client().get("/", headers={"Host": "unlisted.example"}).text
    assert "Something went wrong" in render_to_string("500.html")


def test_no_middleware_makes_a_stream_hold_a_thread():
    assert all(import_string(name).async_capable for name in settings.MIDDLEWARE)


def test_every_icon_that_a_template_names_is_drawn():
    folder = settings.ASSETS / "templates"
    drawn = set(re.findall(r'id="icon-([\w-]+)"', (folder / "components/icons.html").read_text()))
    for path in folder.rglob("*.html"):
        assert set(re.findall(r'\bicon[ =]"([\w-]+)"', path.read_text())) <= drawn, path
