from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from memories.models import Memory
from memories.recall.recalls import record_recalls
from memories.recall.search import search
from memories.vaults.owners import app_access
from memories.vaults.spaces import open_space
from memories.writing.editing import add_memory, change_memory
from memories.writing.vault_settings import change_settings
from privacy.api_keys import create_key
from tests.helpers import chat, remembered, tell
from tests.memories.views.pages import listed, read, toasts, url


def test_search_finds_substrings_and_meaning_in_every_space(me, owner, stranger):
    add_memory(owner.within(open_space(owner.vault, "Health")), "我对花生过敏")
    add_memory(owner, "I use Kubernetes")
    add_memory(owner, "I have a dog")
    add_memory(stranger, "I grow 花生 and use Kubernetes")
    assert listed(me, q="花生") == ["我对花生过敏"]
    assert listed(me, q="BERNET")[0] == "I use Kubernetes"
    assert listed(me, q="my puppy")[0] == "I have a dog"
    assert listed(me, q="花生", space=owner.space.id) == []


def test_a_search_that_finds_nothing_says_so_and_offers_the_nearest(me, owner):
    add_memory(owner, "I play the cello")
    for query in ("quarterly tax deadlines", "%"):
        page = read(me, "memories", q=query)
        assert "No memory matches" in page
    assert (
        "I play the cello"
        in read(me, "memories", q="quarterly tax deadlines").partition("Nearest in meaning")[2]
    )


def test_filters(me, owner, team):
    change_settings(owner, time_zone="Asia/Shanghai")
    work = open_space(owner.vault, "Work")
    tell(owner, "I live in Leeds", at=datetime(2025, 3, 9, 17, tzinfo=UTC))
    tell(owner, "I moved to Porto")
    add_memory(owner.within(work), "Ship on Fridays", kind="decision", team_id=team.id)
    add_memory(
        owner, "Gate code day", pinned=True, scope="shared", expires_at=timezone.now() + timedelta(days=2)
    )
    for query in ({"kind": "decision"}, {"space": work.id}, {"scope": "team"}, {"scope": team.id}):
        assert listed(me, **query) == ["Ship on Fridays"]
    for query in ({"status": "pinned"}, {"status": "expiring"}, {"scope": "shared"}):
        assert listed(me, **query) == ["Gate code day"]
    assert (
        listed(me, status="superseded") == listed(me, status="superseded", q="Leeds") == ["I live in Leeds"]
    )
    assert listed(me, status="all", since="2025-03-10", until="2025-03-10") == ["I live in Leeds"]
    assert listed(me, status="all", until="2025-03-09") == []
    assert len(listed(me)) == 3


def test_bad_filters_are_named(me, stranger):
    for query in ({"kind": "x"}, {"until": "9999-12-31"}, {"space": stranger.space.id}, {"q": "x" * 301}):
        response = me.get(url("memories", **query))
        assert response.status_code == 422
        assert "Clear the filters" in response.text


def test_paging_shows_each_memory_once(me, owner):
    at = timezone.now()
    common = {"vault": owner.vault, "space": owner.space, "stated_at": at}
    Memory.objects.bulk_create(Memory(text=f"note {n}", **common) for n in range(30))
    assert sorted(listed(me) + listed(me, page=2)) == remembered(owner)
    assert listed(me, page=9) == listed(me, page="-1") == listed(me, page="9" * 5000) == listed(me)


def test_adding_masks_and_says_so(me, owner):
    work = open_space(owner.vault, "Work")
    response = me.post(url("memory_add"), {"text": "My email is ada@example.com", "space": work.id})
    assert "masked" in toasts(response)
    assert [(each.text, each.space) for each in owner.memories()] == [("My email is [EMAIL]", work)]


@pytest.mark.parametrize("bad", [{"text": "x" * 301}, {"expires_on": "2001-01-01"}, {"audience": uuid4()}])
def test_a_refused_addition_keeps_what_was_typed(me, owner, bad):
    values = {"text": "I keep bees", **bad}
    response = me.post(url("memory_add"), values)
    assert response.status_code == 422
    assert values["text"] in response.text
    assert not remembered(owner)


def test_expiry_lasts_through_its_day_in_the_owners_zone_and_can_be_lifted(me, owner):
    change_settings(owner, time_zone="Asia/Shanghai")
    memory = add_memory(owner, "I keep bees")
    me.post(url("memory_edit", memory), {"text": memory.text, "expires_on": "2099-05-01"})
    assert owner.memories().get().expires_at == datetime(2099, 5, 1, 16, tzinfo=UTC)
    assert "Kept until May 1, 2099" in read(me, "memory", memory)
    me.post(url("memory_edit", memory), {"text": memory.text, "expires_on": ""})
    assert owner.memories().get().expires_at is None


def test_a_memory_shows_its_quote_its_history_and_who_used_it(me, owner, user):
    tell(owner, "I live in Leeds")
    said = tell(owner, "Big news. I moved to Porto").messages.get()
    memory = change_memory(owner, owner.memories().active().get(), scope="shared")
    reply = chat(owner, "Where do I live?").reply
    key, _ = create_key("Notes", user)
    app = app_access(key.app, key.permissions)
    record_recalls(app, search(app, "Porto"))
    page = read(me, "memory", memory)
    assert "<blockquote>I moved to Porto</blockquote>" in page
    assert f"{url('conversation', said.conversation)}?at={said.id}#m-{said.id}" in page
    assert f"{round(memory.confidence * 100)}%" in page
    for expected in ("I live in Leeds", url("reply_shown", reply), "Notes"):
        assert expected in page

    me.post(url("memory_restore", owner.memories().get(status="superseded")))
    assert remembered(owner) == ["I live in Leeds"]


def test_sharing_returns_only_to_this_site_and_keeps_a_team(me, owner, team):
    memory, teams_own = (
        add_memory(owner, "I keep bees"),
        add_memory(owner, "Ship on Fridays", team_id=team.id),
    )
    assert me.post(url("memory_share", memory), {"next": "/timeline/"}).url == "/timeline/"
    for elsewhere in ("//example.com", "https://example.com/", "/\\example.com", "javascript:1", "/a\nb"):
        assert me.post(url("memory_share", memory), {"next": elsewhere}).url == url("memory", memory)
    me.post(url("memory_share", teams_own))
    assert sorted(owner.memories().values_list("scope", flat=True)) == ["shared", "team"]


def test_a_bulk_change_is_all_or_nothing(me, owner, teammate, team, stranger):
    mine = [add_memory(owner, text).id for text in ("I keep bees", "I play the cello")]
    theirs, unseen = add_memory(teammate, "Ship on Fridays", team_id=team.id), add_memory(stranger, "I ski")
    for ids, status in (([*mine, theirs.id], 403), ([*mine, unseen.id], 404), ([], 422), (["x"], 422)):
        assert me.post(url("memories_change"), {"id": ids, "action": "pin"}).status_code == status
    assert not Memory.objects.filter(pinned=True)
    assert "2 memories" in toasts(
        me.post(url("memories_change"), {"id": mine, "action": "share", "audience": team.id})
    )
    assert teammate.memories().count() == 3


def test_markup_stays_text(me, owner):
    memory = add_memory(owner, "I like <script>alert(1)</script>", pinned=True)
    pages = [url("overview"), url("memories", q="<script>alert(1)"), url("inspector", q="<script>alert(1)")]
    for page in (*pages, url("memory", memory), url("memory_forget", memory)):
        html = me.get(page).text
        assert "&lt;script&gt;alert(1)" in html
        assert "<script>alert" not in html
