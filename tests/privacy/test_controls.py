"""Pause, temporary chats, retention, redaction choices and teams."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memories.errors import Forbidden, NotFound
from memories.forgetting import erase
from memories.learning.nightly import schedule_nightly
from memories.models import Conversation, Memory, Message, Team
from memories.recall.search import search
from memories.vaults import teams
from memories.vaults.owners import owner_access
from memories.writing.conversations import rename_conversation, start_conversation
from memories.writing.editing import add_memory, change_memory
from memories.writing.rescan import start_rescan
from memories.writing.vault_settings import change_settings
from privacy.retention import schedule_expiry
from privacy.wipe import wipe
from tests.helpers import chat, days_ago, remembered, say, settle, shown, tables_holding, tell, work


def test_what_is_said_during_a_pause_is_never_learned(owner):
    bees = add_memory(owner, "I keep bees", pinned=True)
    change_settings(owner, paused=True)
    conversation = chat(owner, "Remember that I collect stamps").conversation
    assert "bees" not in shown(owner, "do I keep bees?")
    assert remembered(owner) == ["I keep bees"]
    erase(owner, bees)

    change_settings(owner, paused=False)
    say(owner, *[f"We decided on step {number}" for number in range(25)], conversation=conversation)
    settle(owner)
    schedule_nightly()
    work()

    assert set(tables_holding("stamps")) <= {"memories_message", "memories_conversation"}
    assert "stamps" not in Conversation.objects.get().summary + shown(owner, "do I collect stamps?")


def test_a_temporary_chat_neither_reads_nor_writes_and_goes_after_a_day(owner, provider):
    add_memory(owner, "My name is Ada")
    conversation = start_conversation(owner, temporary=True)
    chat(owner, "Remember that I collect stamps", conversation)
    chat(owner, "What is my name?", conversation)
    settle(owner)

    assert "Ada" not in str(provider.requests)
    assert "stamps" in provider.prompts()[-1] and len(provider.calls()) == 2
    assert remembered(owner) == ["My name is Ada"]

    Conversation.objects.update(updated_at=days_ago(2))
    schedule_expiry()
    work()
    assert tables_holding("stamps") == []


def test_a_message_that_ages_out_leaves_its_memory_and_quote(owner, stranger):
    old = tell(owner, "I keep bees. We decided to repaint the zeppelin?", at=days_ago(20))
    tell(owner, "I teach maths", conversation=old)
    tell(stranger, "I row", at=days_ago(20))
    change_settings(owner, message_days=10)

    schedule_expiry()
    settle(owner)

    source = owner.memories().get(text="I keep bees").sources.get()
    assert (source.message, source.quote) == (None, "I keep bees")
    assert sorted(Message.objects.values_list("content", flat=True)) == ["I row", "I teach maths"]
    assert tables_holding("zeppelin") == []


def test_expired_and_aged_memories_are_hidden_then_deleted(owner):
    tell(owner, "I keep bees", at=days_ago(20))
    add_memory(owner, "I teach maths")
    add_memory(owner, "The door code changes today", expires_at=timezone.now() - timedelta(seconds=1))
    assert "door" not in shown(owner, "door code") + str(search(owner, "door code"))
    change_settings(owner, memory_days=10)

    schedule_expiry()
    work()

    assert list(Memory.objects.values_list("text", flat=True)) == ["I teach maths"]


def test_every_way_in_is_masked(owner):
    card, phone = "4111 1111 1111 1111", "13800138000"
    conversation = start_conversation(owner, f"Card {card}")
    rename_conversation(owner, conversation, f"电话{phone}")
    tell(owner, f"我的电话是{phone}，卡号是{card}", conversation=conversation)
    memory = add_memory(owner, f"Call {phone}", key=f"tel.{phone}", metadata={"card": card, "to": [phone]})
    change_memory(owner, memory, f"Pay with {card} or call {phone}")

    # Four digits alone can turn up in a vector.
    assert tables_holding("4111 1111") == tables_holding("41111111") == []
    assert tables_holding(phone) == ["memories_message"]


def test_a_rescan_applies_a_changed_policy(owner, settings):
    change_settings(owner, allowed_types=["email"])
    conversation = say(owner, "Remember that my email is ada@example.com", "My badge is EMP-004211")
    tell(owner, *[f"Explain step {number}" for number in range(25)], conversation=conversation)
    assert len(tables_holding("ada@example.com")) >= 5

    change_settings(owner, allowed_types=[])
    work()
    assert tables_holding("ada@example.com") == ["memories_message"]
    assert "[EMAIL]" in search(owner, "my email", sources=["memories"])[0].text

    settings.REDACTION_PATTERNS = {"secret": [r"EMP-\d{6}"]}
    start_rescan(owner)
    work()
    assert tables_holding("004211") == []


@pytest.fixture
def team(user, stranger):
    team = teams.create_team(user, "Ops")
    teams.accept_invitation(teams.invite(user, team, "stranger"))
    return team


def test_a_team_memory_shows_its_author_and_only_they_change_it(owner, stranger, team):
    tell(owner, "We decided to deploy on Tuesdays. My cat is called Pixel.")
    memory = change_memory(owner, owner.memories().get(text__contains="deploy"), team_id=team.id)

    prompt = shown(stranger, "When do we deploy? What is the cat called?")
    assert 'from teammate "owner"' in prompt and "Pixel" not in prompt
    assert not stranger.sees_sources(memory)
    with pytest.raises(Forbidden):
        change_memory(stranger, memory, "We deploy on Fridays")


@pytest.mark.parametrize("end", ["unshare", "leave", "remove", "wipe"])
def test_a_team_memory_stops_being_recalled_even_through_old_replies(
    user, owner, stranger, team, provider, end
):
    memory = add_memory(owner, "We deploy on Tuesdays", team_id=team.id)
    provider.script("reply", "We deploy on Tuesdays, I am told.")
    assert chat(stranger, "When do we deploy?").recalled[0].id == memory.id
    work()

    {
        "unshare": lambda: change_memory(owner, memory, scope="private"),
        "leave": lambda: teams.leave_team(teams.memberships(user).get()),
        "remove": lambda: teams.remove_member(user, teams.memberships(stranger.vault.owner).get()),
        "wipe": lambda: wipe(owner),
    }[end]()

    assert "Tuesdays" not in shown(owner_access(stranger.vault.owner), "When do we deploy?")
    work()
    assert Memory.objects.exists() == (end != "wipe")


def test_an_invitation_gives_no_access_and_the_last_to_leave_ends_the_team(user, owner, stranger):
    team = teams.create_team(user, "Ops")
    teams.invite(user, team, "Stranger")
    add_memory(owner, "We deploy on Tuesdays", team_id=team.id)

    assert not stranger.memories().exists()
    with pytest.raises(NotFound):
        add_memory(stranger, "We deploy on Fridays", team_id=team.id)
    teams.leave_all_teams(user)
    assert not Team.objects.exists()
    assert owner.memories().get().scope == "private"


def test_the_same_words_can_be_given_to_two_teams(user, owner, stranger, team):
    add_memory(owner, "We deploy on Tuesdays", team_id=teams.create_team(user, "Design").id)
    add_memory(owner, "We deploy on Tuesdays", team_id=team.id)

    assert stranger.memories().get().text == "We deploy on Tuesdays"
