"""Extraction by a provider: the model proposes and code decides."""

import json
from datetime import UTC, date, datetime

import pytest

from memories import jobs
from memories.models import Job, Memory, Message, Tally
from tests.helpers import exhaust_retries, fact, remembered, say, settle, work
from tests.provider import Fail, Say

BEES = json.dumps({"memories": [fact("I keep bees")]})


def learn(owner, provider, text, *facts, **options):
    provider.script("extract", {"memories": list(facts)})
    say(owner, text, **options)
    jobs.flush(owner.vault)
    work("learn")


def test_one_call_gives_typed_memories(owner, provider):
    lisbon = fact("i live in  LISBON.", "I live in Lisbon", key="home.city", subject="user", confidence=0.9)
    cold = fact("I have a cold", expires_on="2031-01-05", relation="has", object="a cold")
    learn(owner, provider, "Well, I live in Lisbon and I have a cold", lisbon, cold)

    home = owner.memories().get(key="home.city")
    assert (home.confidence, home.origin, home.sources.get().quote) == (0.9, "extracted", "I live in Lisbon")
    assert owner.memories().get(object="a cold").expires_at == datetime(2031, 1, 6, tzinfo=UTC)
    assert len(provider.calls()) == 1
    counts = dict(Tally.objects.filter(vault=owner.vault).values_list("name", "count"))
    assert counts == {"calls.extract": 1, "tokens.in": 100, "tokens.out": 10}


@pytest.mark.parametrize(
    "answer",
    [
        f"```json\n{BEES}\n```",
        f'<think>Perhaps {{"memories": [{json.dumps(fact("I keep"))}]}}? No.</think>{BEES}',
        f'A draft: {{"memories": []}}. On reflection:\n{BEES}\nThat is all.',
    ],
)
def test_the_final_object_is_used(owner, provider, answer):
    provider.script("extract", answer)
    say(owner, "I keep bees")
    work("learn")

    assert remembered(owner) == ["I keep bees"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("   ", "empty"),
        (BEES[:-12], "unreadable"),
        (f"{BEES} Or rather: {BEES[:-12]}", "unreadable"),
        ('{"facts": ["I keep bees"]}', "unreadable"),
        (Say(BEES, finish="length"), "cut"),
        ({"memories": [fact("I own a yacht")]}, "invented"),
    ],
)
def test_a_bad_answer_is_retried_then_shown_as_failed_and_can_be_retried(owner, provider, answer, cause):
    provider.defaults["extract"] = answer
    say(owner, "I keep bees")
    work("index", "name")
    exhaust_retries("learn")

    assert len(provider.calls("extract")) == 3
    assert remembered(owner) == []
    assert jobs.status(owner.vault) == jobs.Status(pending=0, failed=1)
    assert Job.objects.get(failed=True).cause == cause

    provider.defaults["extract"] = BEES
    settle(owner)
    assert remembered(owner) == ["I keep bees"]
    assert jobs.status(owner.vault) == jobs.Status(pending=0, failed=0)


def test_an_invented_fact_is_dropped_and_the_true_one_kept_once(owner, provider):
    provider.defaults["extract"] = {"memories": [fact("I keep bees"), fact("I own a yacht")]}
    say(owner, "I keep bees")
    exhaust_retries("learn")

    assert owner.memories().get().sources.get().quote == "I keep bees"


def test_a_batch_that_failed_does_not_block_later_turns(owner, provider):
    provider.script("extract", "junk", "junk", "junk")
    conversation = say(owner, "I keep bees")
    exhaust_retries("learn")
    provider.script("extract", {"memories": [fact("I play the cello")]})
    say(owner, "I play the cello", conversation=conversation)
    work("learn")

    assert remembered(owner) == ["I play the cello"]
    assert "bees" not in provider.prompts("extract")[-1]
    assert jobs.status(owner.vault).failed == 1


def test_only_the_message_that_moderation_refuses_is_set_aside(owner, provider):
    refusal = Fail(400, "Input data may contain inappropriate content.", "data_inspection_failed")
    provider.quirk = lambda body: refusal if "wasps" in str(body) else None
    provider.defaults["extract"] = BEES
    say(owner, "I keep bees", "I fight wasps")
    exhaust_retries("learn")
    exhaust_retries("learn")

    assert remembered(owner) == ["I keep bees"]
    assert Message.objects.get(learning="set_aside").content == "I fight wasps"


def test_an_outage_is_shown_and_still_retried_by_itself(owner, provider):
    provider.defaults["extract"] = Fail(503)
    say(owner, "I keep bees")
    exhaust_retries("learn")

    job = Job.objects.get(kind="learn")
    assert (job.failed, job.cause, job.due_at is not None) == (True, "provider_fault", True)
    assert len(provider.calls()) == 3


def test_the_assistants_turn_explains_an_answer_but_is_no_source(owner, provider):
    conversation = say(owner, "I'm fond of jazz. Will you use MySQL or Postgres?", role="assistant")
    choice = fact("yes, the second one", "I will use Postgres", kind="decision")
    learn(owner, provider, "yes, the second one", choice, fact("I'm fond of jazz"), conversation=conversation)

    assert "MySQL or Postgres" in provider.prompts("extract")[0]
    assert remembered(owner) == ["I will use Postgres"]


def test_a_translated_memory_goes_back_to_the_users_words(owner, provider):
    learn(owner, provider, "我用 Neovim 写 Rust", fact("我用 Neovim 写 Rust", "I write Rust in Neovim"))

    assert remembered(owner) == ["我用 Neovim 写 Rust"]


def test_the_calendar_overrules_the_models_arithmetic(owner, provider):
    exam = fact("I passed my exam yesterday", kind="event", occurred_on="2025-03-13")
    learn(owner, provider, "I passed my exam yesterday", exam, at=datetime(2025, 3, 10, 9, tzinfo=UTC))

    assert "2025-03-10" in provider.prompts("extract")[0]
    assert Memory.objects.get().occurred_at.date() == date(2025, 3, 9)


def test_long_text_is_condensed(owner, provider):
    long = "I restore old clocks, " + "most of them with wooden movements, " * 12 + "and sell them"
    learn(owner, provider, long, fact(long))

    [text] = remembered(owner)
    assert len(text) <= 300
    assert text.startswith("I restore old clocks") and text.endswith("movements")


def test_contact_details_reach_neither_the_model_nor_the_memory(owner, provider):
    proposed = fact("my email is [EMAIL]", "My email is [EMAIL], or made.up@example.org")
    learn(owner, provider, "By the way, my email is ada@example.com", proposed)

    assert "ada@example.com" not in provider.prompts()[0]
    assert remembered(owner) == ["My email is [EMAIL], or [EMAIL]"]


def test_background_work_can_use_a_cheaper_model(owner, provider, settings):
    settings.BACKGROUND_MODEL = "small"
    learn(owner, provider, "I keep bees")

    assert provider.calls("extract")[0]["body"]["model"] == "small"


def test_a_likely_fact_is_learned_at_once_and_the_rest_wait_for_five_turns(owner, provider):
    conversation = say(owner, "请记住，我叫陈晨")
    work()
    assert len(provider.calls()) == 1

    for number in range(5):
        assert len(provider.calls()) == 1
        say(owner, f"Explain how tides work, part {number}", conversation=conversation)
        work()
    assert len(provider.calls()) == 2


def test_waiting_turns_are_learned_after_three_quiet_minutes(owner, provider):
    say(owner, "Explain how tides work")

    job = Job.objects.get(kind="learn")
    assert round((job.due_at - job.created_at).total_seconds()) == 180


def test_small_talk_costs_at_most_one_call_in_five_turns(owner, provider):
    conversation = None
    for text in [
        "hi",
        "how are you?",
        "nice weather today",
        "哈哈",
        "tell me a joke",
        "ok",
        "谢谢",
        "another one",
    ] * 5:
        conversation = say(owner, text, conversation=conversation)
        say(owner, "Glad to hear it.", role="assistant", conversation=conversation)
        work()
    settle(owner)

    assert len(provider.calls()) <= 40 / 5
