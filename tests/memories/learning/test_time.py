from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from memories.language.anchoring import anchor, describe_time
from memories.models import Memory
from memories.recall.search import search
from memories.writing.editing import add_memory, change_memory
from privacy.retention import schedule_expiry
from tests.helpers import days_ago, fact, remembered, say, settle, shown, tell
from tests.memories.views.conftest import logged_in

MONDAY = datetime(2025, 3, 10, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "when"),
    [
        ("I moved last week", "2025-03-03 – 2025-03-09"),
        ("我下个月结婚", "2025-04"),
        ("去年买的房", "2024"),
        ("exam tomorrow", "2025-03-11"),
        ("I swim on Friday mornings", ""),
        ("I like tea", ""),
    ],
)
def test_relative_words_are_tied_to_the_calendar(text, when):
    assert (
        describe_time(text, MONDAY, anchor(text, MONDAY, None)) == describe_time(text, MONDAY, None) == when
    )


@pytest.mark.parametrize("connected", [False, True])
def test_last_week_is_dated_in_prompts_and_pages_a_year_later(owner, request, connected):
    if connected:
        request.getfixturevalue("provider").script(
            "extract", {"memories": [fact("I moved to Porto last week")]}
        )
    tell(owner, "I moved to Porto last week", at=MONDAY)

    pages = [
        logged_in(owner).get(path).text for path in ("/memories/", f"/memories/{Memory.objects.get().id}/")
    ]
    assert all(
        "2025-03-03 – 2025-03-09" in text for text in [shown(owner, "when did I move to Porto?"), *pages]
    )


def test_a_passing_state_leaves_the_prompt_with_its_source(owner):
    tell(owner, "I'm staying in Split for two weeks. Which museums are near the harbour?", at=days_ago(20))
    assert "Split" not in shown(owner, "am I staying in Split?")

    schedule_expiry()
    settle(owner)
    assert not Memory.objects.exists()
    assert "Split" not in shown(owner, "am I staying in Split?")
    assert "harbour" in shown(owner, "which museums are near the harbour?")


def test_keep_until_takes_the_fact_from_its_source_reply_and_note(owner):
    conversation = say(owner, "I keep bees and I play the cello")
    say(
        owner,
        "How nice that you keep bees! The cello is lovely too.",
        role="assistant",
        conversation=conversation,
    )
    settle(owner)
    assert "bees" in owner.notes().get().text
    change_memory(owner, owner.memories().get(text="I keep bees"), expires_at=timezone.now())

    schedule_expiry()
    settle(owner)

    found = " ".join(hit.text for hit in search(owner, "bees"))
    assert "bees" not in found + shown(owner, "bees") + shown(owner, "go on", conversation)
    assert "cello" in shown(owner, "go on", conversation)
    assert conversation.messages.get(position=1).content == "I keep bees and I play the cello"


@pytest.mark.parametrize("known_until", [None, 90])
def test_adding_a_known_memory_again_sets_its_date(owner, known_until):
    add_memory(owner, "I keep bees", expires_at=known_until and days_ago(-known_until))
    until = timezone.now() + timedelta(days=3)

    assert add_memory(owner, "I keep bees", expires_at=until).expires_at == until
    assert remembered(owner) == ["I keep bees"]
