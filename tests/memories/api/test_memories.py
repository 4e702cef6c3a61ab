import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memories.models import Conflict, Memory
from memories.vaults import teams
from memories.writing.editing import add_memory
from privacy.api_keys import create_key
from tests.helpers import tables_holding, work
from tests.memories.api.clients import Api


def test_a_memory_keeps_what_it_was_given(api):
    given = {
        "kind": "project",
        "key": "work.project",
        "scope": "shared",
        "pinned": True,
        "expires_at": "2999-01-01T00:00:00Z",
        "metadata": {"ticket": 7, "note": None},
    }
    memory = api.add("I lead the billing rewrite", **given)
    assert memory.items() >= (given | {"origin": "added", "sources": []}).items()
    assert api(f"GET /memories/{memory['id']}") | {"masked": []} == memory
    assert api.found("billing") == api.texts("/profile") == [memory["text"]]
    cleared = api(f"PATCH /memories/{memory['id']}", {"expires_at": None, "key": None, "pinned": None})
    assert (cleared["expires_at"], cleared["key"], cleared["pinned"]) == (None, None, True)


def test_an_edit_has_a_history_and_can_be_undone(api):
    memory = api.add("My locker is 214")
    assert api(f"PATCH /memories/{memory['id']}", {"text": "My locker is 241"})["id"] == memory["id"]
    current, earlier = api(f"GET /memories/{memory['id']}/versions")["items"]
    assert (earlier["text"], earlier["superseded_by_id"]) == ("My locker is 214", current["id"])
    assert api.texts("/memories?status=superseded") == ["My locker is 214"]
    assert len(api.texts("/memories?status=all")) == len(api.found("locker", superseded=True)) == 2
    api.refused(409, f"POST /memories/{current['id']}/restore")
    api(f"POST /memories/{earlier['id']}/restore")
    assert api.texts() == api.found("locker") == ["My locker is 214"]


def test_the_answer_tells_what_was_masked(api):
    memory = api.add("Write to demo@example.com", metadata={"password": "hunter2!x"})
    assert (memory["text"], memory["masked"]) == ("Write to [EMAIL]", ["email", "password"])
    _, [message] = api.say("My card is 4111 1111 1111 1111")
    assert (message["content"], message["masked"]) == ("My card is [CARD]", ["card"])
    assert api("POST /conversations", {"title": "demo@example.com"})["masked"] == ["email"]


def test_lists_and_searches_filter(api):
    api.add("I like green tea", kind="preference", key="drink.tea", metadata={"by": "form"})
    api.add("I chose a tea supplier", kind="decision")
    only = ["I like green tea"]
    assert api.texts("/memories?kind=preference") == api.texts("/memories?key=drink.tea") == only
    for filters in ({"kind": "preference"}, {"key": "drink.tea"}, {"metadata": {"by": "form"}}):
        assert api.found("tea", **filters) == api.found("tea", filters=filters) == only
    assert api.found("tea", until="2001-01-01") == api.found("tea", sources=["messages"]) == []
    assert len(api.found("tea", since="2001-01-01")) == 2
    assert len(api.found("tea", limit=1)) == 1


def test_pages_hold_still_while_records_come_and_go(api):
    ids = [api("POST /conversations", {"created_at": "2025-01-01T00:00:00Z"})["id"] for _ in range(5)]
    first = api("GET /conversations?limit=2")
    api(f"DELETE /conversations/{first['items'][-1]['id']}")
    api("POST /conversations")
    rest = api(f"GET /conversations?limit=3&cursor={first['next']}")
    assert [each["id"] for each in first["items"] + rest["items"]] == sorted(ids, reverse=True)
    assert rest["next"] is None


def test_messages_are_paged_in_the_order_of_saying(api):
    conversation, _ = api.say("one", "two", "three")
    first = api(f"GET /conversations/{conversation}/messages?limit=2")
    rest = api(f"GET /conversations/{conversation}/messages?cursor={first['next']}")
    assert [each["content"] for each in first["items"] + rest["items"]] == ["one", "two", "three"]


def test_a_longer_list_takes_no_more_queries(api):
    api.tell("I keep bees", "I play the cello", "I live in Chengdu", "I'm allergic to peanuts")
    api("GET /memories")
    counts = []
    for limit in (1, 4):
        with CaptureQueriesContext(connection) as queries:
            items = api(f"GET /memories?limit={limit}")["items"]
        assert len(items) == limit and all(item["sources"] for item in items)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_sharing_a_memory_does_not_share_its_conversation(api):
    work_space = api.but(space="工作")
    work_space.tell("I keep bees")
    [memory] = work_space("GET /memories")["items"]
    assert api.texts() == []
    work_space(f"PATCH /memories/{memory['id']}", {"scope": "shared"})
    [seen] = api("GET /memories")["items"]
    assert (seen["space"], seen["space_id"], seen["sources"]) == ("工作", memory["space_id"], [])
    preview = api(f"GET /memories/{memory['id']}/forget-preview")
    assert (preview["sealed"], preview["counts"]["sealed"]) == ([], 1)


def test_a_teammate_reads_a_team_memory_and_cannot_change_it(personal, user, stranger):
    team = teams.create_team(user, "Payments")
    teams.accept_invitation(teams.invite(user, team, "stranger"))
    teammate = Api(create_key("Notes", stranger.vault.owner)[1])
    assert personal("GET /teams")["items"] == [{"id": str(team.id), "name": "Payments"}]
    memory = personal.add("We deploy on Tuesdays", scope="team", team_id=str(team.id))
    personal(f"PATCH /memories/{memory['id']}", {"text": "We deploy on Fridays"})
    [seen] = teammate(f"GET /memories/{memory['id']}/versions")["items"]
    assert (seen["text"], seen["space"], seen["space_id"]) == ("We deploy on Fridays", None, None)
    teammate.refused(403, f"PATCH /memories/{memory['id']}", {"pinned": True})
    teammate.refused(403, f"DELETE /memories/{memory['id']}")


def test_a_personal_key_cannot_change_what_another_space_shares(personal, owner):
    memory = add_memory(owner, "I keep bees", scope="shared")
    assert personal.texts() == ["I keep bees"]
    personal.refused(403, f"DELETE /memories/{memory.id}")


@pytest.mark.parametrize("delete_messages", [False, True])
def test_forgetting_does_what_its_preview_said(api, delete_messages):
    conversation, [message, _] = api.tell("I collect stamps", "I teach maths")
    [memory] = [each for each in api("GET /memories")["items"] if "stamps" in each["text"]]
    preview = api(f"GET /memories/{memory['id']}/forget-preview")
    assert [[each["id"] for each in preview[part]] for part in ("memories", "sealed")] == [
        [memory["id"]],
        [message["id"]],
    ]
    receipt = api(f"DELETE /memories/{memory['id']}?delete_messages={delete_messages}")
    work()
    assert (receipt["status"], receipt["removed"]["memory"], receipt["remaining"]) == ("done", 1, 0)
    assert api(f"GET /erasures/{receipt['id']}") == receipt
    assert [each["content"] for each in api(f"GET /conversations/{conversation}/messages")["items"]] == [
        "I teach maths"
    ]
    assert tables_holding("stamps") == ([] if delete_messages else ["memories_message"])
    api.refused(404, f"GET /memories/{memory['id']}")


def test_an_entity_has_memories_and_neighbours_and_can_be_forgotten(api):
    api.tell("张三负责A项目")
    api.tell("A项目依赖B服务")
    first = api("GET /entities?limit=1")
    entities = first["items"] + api(f"GET /entities?cursor={first['next']}")["items"]
    assert sorted(each["name"] for each in entities) == ["A项目", "B服务", "张三"]
    assert entities[0]["name"] == "A项目"
    project = f"/entities/{entities[0]['id']}"
    assert sorted(each["name"] for each in api(f"GET {project}")["neighbours"]) == ["B服务", "张三"]
    assert len(api.texts(f"{project}/memories")) == 2
    assert api(f"DELETE {project}")["removed"]["memory"] == 2
    assert api("GET /entities")["items"] == []


def test_a_conflict_is_listed_until_it_is_settled(api):
    older, newer = (Memory.objects.get(id=api.add(text)["id"]) for text in ("I keep bees", "I fear insects"))
    conflict = Conflict.objects.create(vault=older.vault, older=older, newer=newer)
    [listed] = api("GET /conflicts")["items"]
    assert (listed["older"]["text"], listed["newer"]["text"]) == ("I keep bees", "I fear insects")
    assert "resolution" in api.refused(422, f"POST /conflicts/{conflict.id}/resolve")
    settled = api(f"POST /conflicts/{conflict.id}/resolve", {"resolution": "older"})
    assert (settled["status"], settled["newer"]["status"]) == ("resolved", "superseded")
    assert (api("GET /conflicts")["items"], api("GET /conflicts?status=resolved")["items"]) == ([], [settled])
