"""What a teammate and a stranger get from the owner's pages."""

import pytest

from memories.vaults import teams
from memories.vaults.spaces import open_space
from memories.writing.editing import change_memory
from memories.writing.mentions import entity_id
from tests.helpers import chat, remembered, tell
from tests.memories.views.pages import listed, read, url

CHANGES = ("memory_edit", "memory_pin", "memory_share", "memory_restore", "memory_forget")


@pytest.fixture
def shared(owner, team):
    tell(owner.within(open_space(owner.vault, "Skunkworks")), "Between ourselves. Priya leads Lantern")
    return change_memory(owner, owner.memories().get(), team_id=team.id)


def test_a_teammate_sees_the_author_and_never_the_source(mate, shared):
    for page in (read(mate, "memories"), read(mate, "memory", shared)):
        assert "From owner in Platform" in page
        for private in ("Between ourselves", "Skunkworks", "<blockquote>", url("memory_forget", shared)):
            assert private not in page


def test_only_the_author_changes_a_team_memory(owner, mate, outsider, shared):
    for name in CHANGES:
        assert mate.post(url(name, shared), {"text": "Changed"}).status_code == 403
        assert outsider.post(url(name, shared), {"text": "Changed"}).status_code == 404
    assert mate.get(url("memory_forget", shared)).status_code == 403
    assert mate.get(url("memory_edit", shared)).status_code == 403
    assert outsider.get(url("memory", shared)).status_code == 404
    assert remembered(owner) == ["Priya leads Lantern"]


def test_nothing_else_of_the_owners_is_in_reach(owner, mate, outsider, shared):
    message, entity = owner.messages().get(), entity_id(owner.vault.id, "Priya")
    pages = [
        *(url(name, entity) for name in ("entity", "entity_graph", "entity_forget")),
        *(url(name, shared.space) for name in ("space", "space_delete")),
        *(url(name, space=shared.space_id) for name in ("overview", "inspector")),
        url("message_delete", message),
        url("conversation_delete", message.conversation),
        url("reply_shown", chat(owner, "hello").reply),
        url("inspector", message=message.id),
    ]
    for client in (mate, outsider):
        assert [client.get(page).status_code for page in pages] == [404] * len(pages)
    assert listed(outsider, q="Priya") == []


def test_the_author_does_not_see_a_teammates_conversations(me, teammate, shared):
    assert chat(teammate, "Who leads Lantern?").reply.recalls.filter(memory=shared).exists()
    assert "Who leads Lantern?" not in read(me, "memory", shared)


@pytest.mark.parametrize("how", ["unshare", "leave", "remove"])
def test_a_memory_stops_reaching_the_team_at_once(me, mate, user, teammate, shared, how):
    reply = chat(teammate, "Who leads Lantern?").reply
    assert url("memory", shared) in read(mate, "reply_shown", reply)
    if how == "unshare":
        me.post(url("memory_edit", shared), {"text": shared.text, "audience": "private"})
    elif how == "leave":
        me.post(url("team_leave", teams.memberships(user).get()))
    else:
        me.post(url("team_remove", teams.memberships(teammate.vault.owner).get()))
    assert listed(mate) == []
    assert mate.get(url("memory", shared)).status_code == 404
    assert "Priya" not in read(mate, "inspector", q="Who leads Lantern?")
    page = read(mate, "reply_shown", reply)
    assert url("memory", shared) not in page
    assert "no longer shared" in page


def test_an_invitation_opens_nothing_until_it_is_accepted(me, outsider, stranger, team, shared):
    me.post(url("team_invite", team), {"username": "Stranger"})
    invitation = teams.memberships(stranger.vault.owner).get()
    assert "invited to a team" in read(outsider, "overview")
    assert listed(outsider) == []
    assert me.post(url("team_accept", invitation)).status_code == 404
    outsider.post(url("team_accept", invitation))
    assert listed(outsider) == ["Priya leads Lantern"]


def test_only_the_manager_invites_and_removes(mate, outsider, user, team):
    for page in (url("team_invite", team), url("team_remove", teams.memberships(user).get())):
        assert mate.post(page, {"username": "stranger"}).status_code == 403
        assert outsider.post(page, {"username": "stranger"}).status_code == 404
    assert team.memberships.count() == 2
