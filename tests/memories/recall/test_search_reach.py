"""Which records a search may return."""

from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from memories.errors import Invalid
from memories.models import Memory
from memories.recall.filters import Filters
from memories.recall.search import search
from memories.vaults.owners import owner_access
from memories.vaults.spaces import open_space
from memories.vaults.teams import accept_invitation, create_team, invite
from memories.writing.editing import add_memory
from tests.helpers import say, work


def found(access, **filters):
    return {hit.text for hit in search(access, "bees", filters=Filters(**filters))}


def test_other_spaces_show_only_what_is_shared_and_strangers_nothing(owner, stranger):
    home, office = (owner.within(open_space(owner.vault, name)) for name in ("home", "office"))
    add_memory(home, "Private bees")
    add_memory(home, "Shared hives", scope="shared")
    say(home, "Talk of bees")
    add_memory(stranger, "A stranger's bees", scope="shared")
    work("index")
    assert found(office) == found(office, space="home") == {"Shared hives"}
    assert found(home) == found(owner, space="home") == {"Private bees", "Shared hives", "Talk of bees"}
    assert found(owner, space="office") == found(owner, space="nowhere") == set()
    assert found(stranger) == {"A stranger's bees"}


def test_a_teammate_finds_team_memories_alone(owner, stranger):
    team = create_team(owner.vault.owner, "Apiary")
    invitation = invite(owner.vault.owner, team, "stranger")
    add_memory(owner, "Team hives", team_id=team.id)
    add_memory(owner, "Private bees")
    assert found(stranger) == set()
    accept_invitation(invitation)
    (hit,) = search(owner_access(stranger.vault.owner), "honey")
    assert hit.text == "Team hives"


def test_expired_sealed_and_superseded_records_stay_out(owner):
    expired, superseded = add_memory(owner, "Bees on loan"), add_memory(owner, "Two hives")
    Memory.objects.filter(id=expired.id).update(expires_at=timezone.now() - timedelta(seconds=1))
    Memory.objects.filter(id=superseded.id).update(status="superseded")
    conversation = say(owner, "Sealed bees")
    work("index")
    conversation.messages.update(sealed=True)
    assert found(owner) == set()
    assert found(owner, superseded=True) == {"Two hives"}


def test_filters_narrow(owner):
    may = datetime(2023, 5, 1, tzinfo=UTC)
    add_memory(owner, "Lisbon", key="home.city", kind="fact", metadata={"from": "form", "page": 2})
    tea = add_memory(owner, "Green tea", kind="preference", scope="shared")
    conversation = say(owner, "Old bees", at=may)
    work("index")
    assert found(owner, key="home.city") == found(owner, metadata={"page": 2}) == {"Lisbon"}
    assert found(owner, kind="preference") == found(owner, scope="shared") == {"Green tea"}
    assert found(owner, since=may, until=may + timedelta(seconds=1)) == {"Old bees"}
    assert found(owner, until=may) == set()
    assert found(owner, since=may + timedelta(days=1)) == {"Lisbon", "Green tea"}
    assert found(owner, ids=[tea.id]) == {"Green tea", "Old bees"}
    assert found(owner, ids=[]) == {"Old bees"}
    assert conversation.messages.get().id == search(owner, "bees", sources=["messages"])[0].id


def test_an_unknown_source_is_refused(owner):
    with pytest.raises(Invalid, match="sources must be among"):
        search(owner, "bees", sources=["dreams"])
