from memories.errors import explain
from memories.models import Job, Memory
from memories.vaults.access_log import log_access
from privacy.api_keys import create_key
from tests.helpers import exhaust_retries, work
from tests.provider import Fail


def test_a_space_is_made_tuned_renamed_and_deleted(api):
    space = f"/spaces/{api('POST /spaces', {'name': 'Support', 'instructions': 'Be brief.'})['id']}"
    api.refused(409, "POST /spaces", {"name": "Support"})
    api.but(space="Support").add("I keep bees")
    assert api(f"PATCH {space}", {"name": "Help", "recall_limit": 8})["instructions"] == "Be brief."
    assert [each["name"] for each in api("GET /spaces")["items"]] == ["default", "Help"]
    assert api.but(space="Help")("POST /context", {"query": "hi"})["messages"][0]["content"] == "Be brief."
    assert [each["text"] for each in api(f"GET {space}/forget-preview")["memories"]] == ["I keep bees"]
    assert api(f"DELETE {space}")["removed"]["memory"] == 1
    api.refused(404, f"GET {space}")


def test_a_conversation_is_renamed_and_deleted_piece_by_piece(api):
    conversation, [first, _] = api.tell("I keep bees", "I play the cello")
    assert api(f"PATCH /conversations/{conversation}", {"title": "Hobbies"})["title"] == "Hobbies"
    assert api(f"DELETE /messages/{first['id']}")["removed"]["message"] == 1
    assert api.texts() == ["I play the cello"]
    assert api(f"DELETE /conversations/{conversation}")["removed"]["conversation"] == 1
    assert api.texts() == []
    assert [each["kind"] for each in api("GET /erasures")["items"]] == ["conversation", "message"]


def test_the_journal_lists_what_a_conversation_decided(api):
    conversation, _ = api.tell(
        "We decided to use Postgres for the billing service", "I will ship it on Friday"
    )
    [note] = api("GET /journal")["items"]
    assert note["conversation_id"] == conversation and "Postgres" in note["text"]


def test_settings_take_effect(api):
    changed = api(
        "PATCH /settings", {"time_zone": "Asia/Shanghai", "allowed_types": ["email"], "memory_days": 9}
    )
    assert api("GET /settings") == changed and changed["memory_days"] == 9
    assert api.add("Write to demo@example.com")["masked"] == []
    assert (
        api("POST /conversations", {"created_at": "2025-06-01T08:00"})["created_at"] == "2025-06-01T00:00:00Z"
    )
    assert api("PATCH /settings", {"memory_days": None, "paused": True})["memory_days"] is None
    assert "paused" in api.refused(409, "POST /memories", {"text": "I keep bees"})
    writer = api.but(key=create_key("Shop", None, ["write"])[1])
    assert "erase" in writer.refused(403, "PATCH /settings", {"message_days": 1})


def test_an_audit_is_pending_until_it_has_run(api):
    api.add("I keep bees")
    Memory.objects.update(to_audit=True)
    audit = api("POST /audits")
    assert (api("GET /status")["pending"], audit["finished_at"]) == (1, None)
    work()
    assert api("GET /status")["pending"] == 0
    assert api(f"GET /audits/{audit['id']}")["examined"] == 1
    assert api("GET /embedding").items() >= {"done": 1, "total": 1}.items()


def test_failed_work_gives_its_cause_and_a_flush_tries_it_again(api, provider):
    provider.quirk = lambda body: Fail(401)
    api.say("I keep bees")
    exhaust_retries(Job.Kind.LEARN)
    [job] = api("GET /jobs?status=failed")["items"]
    assert (job["cause"], job["detail"]) == ("unauthorised", explain("unauthorised"))
    assert api("GET /status")["failed"] == 1
    provider.quirk = lambda body: None
    api("POST /flush")
    work()
    assert api("GET /status") == {"pending": 0, "failed": 0}


def test_reads_and_writes_reach_the_access_log(personal, owner):
    log_access(owner, "export")
    memory = personal.add("I play the cello")
    personal.found("cello")
    receipt = personal(f"DELETE /memories/{memory['id']}")
    entries = [
        (each["actor"], each["action"], each["subject"]) for each in personal("GET /access-log")["items"]
    ]
    assert entries == [("app", "forget", receipt["id"]), ("app", "read", None), ("app", "write", None)]
