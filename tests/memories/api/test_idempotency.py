from functools import partial

import pytest
from django.db import connection
from django.utils import timezone

from memories.api import idempotency
from memories.models import Conversation, Message, Receipt, Replay, Vault
from memories.vaults import teams
from memories.vaults.locking import erasing
from memories.writing.editing import add_memory
from privacy.api_keys import create_key
from privacy.models import Import
from tests.helpers import days_ago, eventually, in_threads, tables_holding, work
from tests.memories.api.clients import events_in
from tests.provider import Fail, Say

WIPE = ("POST /erasures", {"confirm": True})
STAMPS = ("POST /memories", {"text": "I collect stamps"})


def test_the_same_request_gets_the_first_answer(api):
    first = api.send("POST /conversations", {"title": "A", "temporary": False}, once="k")
    again = api.send("POST /conversations", b'{"temporary":false,"title":"A"}', once="k")
    assert (again.content, again["Content-Type"]) == (first.content, first["Content-Type"])
    assert (first.get("Idempotent-Replayed"), again["Idempotent-Replayed"]) == (None, "true")
    assert Conversation.objects.count() == 1


def test_a_different_request_is_refused(api):
    api(*STAMPS, once="k")
    assert "different" in api.refused(422, "POST /memories", {"text": "I keep bees"}, once="k")
    api.refused(422, *WIPE, once="k")
    api.but(space="Other").refused(422, *STAMPS, once="k")
    api.but(key=create_key("Shop", None, ["write"])[1]).refused(422, *STAMPS, once="k")
    assert "Idempotency-Key" in api.refused(422, *STAMPS, once="k" * 256)
    assert api.texts() == ["I collect stamps"]


def test_a_key_belongs_to_one_app_and_one_vault(api, personal, user):
    callers = [api, api.but(end_user="grace"), personal, personal.but(key=create_key("Diary", user)[1])]
    assert len({caller("POST /conversations", once="k")["id"] for caller in callers}) == 4


def test_an_upload_is_known_by_its_contents(api):
    first, again = (api.upload("notes.md", b"- I keep bees\n", once="k").json() for _ in range(2))
    assert first == again and Import.objects.count() == 1
    assert api.upload("notes.md", b"- I keep hens\n", once="k").status_code == 422
    work()
    assert api.texts() == ["I keep bees"]


def test_reads_and_failures_are_not_kept(api, provider):
    provider.script("reply", Fail(401))
    asking = (f"POST {api.new_replies()}", {"content": "Hello"})
    api.refused(502, *asking, once="k")
    api("POST /search", {"query": "bees"}, once="k")
    assert not Replay.objects.exists()
    assert api(*asking, once="k")["message"]["content"] == "Understood."


def test_a_crashed_first_attempt_blocks_only_for_a_while(api, monkeypatch):
    monkeypatch.setattr(idempotency, "WAIT_SECONDS", 0)
    api("POST /conversations", once="k")
    Replay.objects.update(status=None, body=None)
    assert "still running" in api.refused(409, "POST /conversations", once="k")
    Replay.objects.update(created_at=timezone.now() - idempotency.LEASE)
    assert api("POST /conversations", once="k") == api("POST /conversations", once="k")


def test_a_forgotten_answer_is_neither_shown_nor_made_again(api):
    forgetting = f"DELETE /memories/{api(*STAMPS, once='add')['id']}"
    assert api(forgetting, once="forget") == api(forgetting, once="forget")
    assert "erased" in api.refused(409, *STAMPS, once="add")
    assert tables_holding("stamps") == []


def test_a_late_retry_does_not_undo_a_wipe(api):
    api(*STAMPS, once="add")
    api(*WIPE)
    work()
    api.refused(409, *STAMPS, once="add")
    assert tables_holding("stamps") == []


@pytest.mark.parametrize("wiping", [WIPE, ("DELETE /end-users/ada", None)])
def test_a_repeated_wipe_does_not_wipe_twice(api, wiping):
    api(*STAMPS)
    receipt = api(*wiping, once="k")["id"]
    work()
    api.add("I keep bees")
    assert api(*wiping, once="k").items() >= {"id": receipt, "status": "done"}.items()
    Receipt.objects.update(created_at=days_ago(2))
    assert "earlier wipe" in api.refused(422, *wiping, once="k")
    assert api.texts() == ["I keep bees"]


def test_a_teammates_memory_is_not_copied(personal, user, stranger):
    team = teams.create_team(user, "Payments")
    teams.accept_invitation(teams.invite(user, team, "stranger"))
    add_memory(stranger, "We deploy on Tuesdays", team_id=team.id)
    answer = personal(f"POST {personal.new_replies()}", {"content": "When do we deploy?"}, once="k")
    assert [hit["text"] for hit in answer["recalled"]] == ["We deploy on Tuesdays"]
    assert Replay.objects.get().body is None


def test_duplicates_at_the_same_moment_run_once(live, provider):
    provider.script("reply", Say("Hello to you", delay=0.1))
    asking = partial(live, f"POST {live.new_replies()}", {"content": "Hello"}, once="k")
    answers = [future.result() for future in in_threads(*[asking] * 5)]
    assert answers == answers[:1] * 5
    assert (len(provider.calls("reply")), Message.objects.count()) == (1, 2)
    for number, wiping in enumerate([WIPE, ("DELETE /end-users/ada", None)], 1):
        receipts = in_threads(*[partial(live, *wiping, once=f"wipe {number}")] * 5)
        assert len({future.result()["id"] for future in receipts}) == 1
        assert Receipt.objects.count() == number


def test_a_stream_is_replayed(live, provider):
    asking = (f"POST {live.new_replies()}", {"content": "Hello", "stream": True})
    first, again = (live.send(*asking, once="k") for _ in range(2))
    assert again.headers["Content-Type"] == "text/event-stream"
    assert events_in(first) == events_in(again) and len(provider.calls("reply")) == 1


def test_no_answer_is_kept_if_something_was_erased_meanwhile(transactional_db, api):
    api.add("I keep bees")
    vault = Vault.objects.get()
    with erasing(vault):
        [adding] = in_threads(partial(api, *STAMPS, once="k"))
        eventually(someone_waits_for_a_lock)
    assert adding.result()["text"] == "I collect stamps"
    assert list(Replay.objects.values_list("status", "body", "request_digest")) == [(200, None, "")]
    api.refused(409, *STAMPS, once="k")


def someone_waits_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted")
        return cursor.rowcount
