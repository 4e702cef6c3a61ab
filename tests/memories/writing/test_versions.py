"""A memory's history keeps to its scope, stays in one piece and has one end."""

from datetime import timedelta

from django.utils import timezone

from memories.forgetting import erase
from memories.models import Conflict, Memory
from memories.vaults import teams
from memories.vaults.spaces import create_space
from memories.writing.editing import add_memory, change_memory, resolve_conflict, restore_memory
from privacy.retention import schedule_expiry
from tests.helpers import (
    days_ago,
    remembered,
    shown,
    tables_holding,
    tell,
    work,
)


def test_unsharing_covers_earlier_versions(user, owner, stranger):
    team = teams.create_team(user, "Ops")
    teams.accept_invitation(teams.invite(user, team, "stranger"))
    elsewhere = owner.within(create_space(owner, name="Work"))
    memory = add_memory(owner, "We deploy on Tuesdays", team_id=team.id)
    change_memory(owner, memory, "We deploy on Fridays")

    change_memory(owner, memory, scope="shared")
    memory = restore_memory(owner, owner.memories().get(status="superseded"))
    assert not stranger.memories().exists()

    change_memory(owner, memory, scope="private")
    assert not elsewhere.memories().exists()


def test_sharing_leaves_earlier_versions_private(owner):
    memory = change_memory(owner, add_memory(owner, "I keep wasps"), "I keep bees", scope="shared")

    assert list(owner.within(create_space(owner, name="Work")).memories()) == [memory]


def test_a_merge_never_gives_private_words_to_a_team(user, owner, provider):
    team = teams.create_team(user, "Ops")
    provider.defaults["judge"] = {"verdicts": [{"statement": 1, "candidate": 0, "verdict": "repeat"}]}
    add_memory(owner, "Therapy keeps me away every Friday")
    add_memory(owner, "No meetings at the end of the week", team_id=team.id)

    work()

    assert provider.calls("judge")
    assert [memory.text for memory in team.memories.active()] == ["No meetings at the end of the week"]


def test_a_rewrite_does_not_carry_quotes_into_another_space(owner):
    tell(owner, "I live in Oslo", at=days_ago(3))
    change_memory(owner, owner.memories().get(), scope="shared")
    elsewhere = owner.within(create_space(owner, name="Work"))
    tell(elsewhere, "I live in Lima")

    resolve_conflict(owner, owner.conflicts().get(), "rewrite", "I live in two cities")

    assert [source.quote for source in elsewhere.memories().active().get().sources.all()] == [
        "I live in Lima"
    ]


def test_an_imported_conflict_over_a_superseded_memory_makes_no_loop(owner):
    older, newer = add_memory(owner, "I live in Oslo"), add_memory(owner, "I live in Lima")
    conflict = Conflict.objects.create(vault=owner.vault, older=older, newer=newer)
    prompt = shown(owner, "Where do I live?")

    resolve_conflict(owner, conflict, "older")

    assert remembered(owner) == ["I live in Lima"]
    assert owner.conflicts().get().resolution == "overtaken"
    assert "Oslo" not in prompt


def test_forgetting_reaches_past_a_version_that_expired(owner):
    memory = add_memory(owner, "I collect stamps")
    change_memory(owner, memory, "I collect coins", expires_at=timezone.now() + timedelta(days=1))
    change_memory(owner, memory, "I collect maps", expires_at=None)
    Memory.objects.exclude(expires_at=None).update(expires_at=days_ago(1))
    schedule_expiry()
    work()

    erase(owner, memory)

    assert tables_holding("stamps") == []


def test_a_repeat_that_takes_a_key_retires_its_old_value(owner):
    add_memory(owner, "Gold tier", key="billing.plan")
    add_memory(owner, "Pays as it goes")

    add_memory(owner, "Pays as it goes", key="billing.plan")

    assert remembered(owner) == ["Pays as it goes"]
