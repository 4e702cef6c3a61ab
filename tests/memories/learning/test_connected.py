"""What a connected model is shown, and what becomes of its answers and refusals."""

import json
from contextlib import suppress

import pytest
from django.utils import timezone

from chat.asking import ask, ask_again
from memories import jobs
from memories.errors import ProviderError
from memories.models import Job, Memory, Message
from memories.recall.profile import load_profile
from memories.writing.conversations import start_conversation
from memories.writing.editing import add_memory, change_memory
from tests.helpers import (
    chat,
    days_ago,
    exhaust_retries,
    fact,
    finish,
    remembered,
    say,
    settle,
    shown,
    tell,
    work,
)
from tests.memories.learning.test_journal import talk
from tests.memories.views.conftest import logged_in
from tests.provider import Fail

REFUSALS = [Fail(400, "Input data may contain inappropriate content.", "data_inspection_failed"), Fail(400)]


@pytest.fixture(params=REFUSALS, ids=["moderation", "plain"])
def refusing(request, provider):
    """A provider that refuses every request with wasps in it."""
    provider.quirk = lambda body: request.param if "wasps" in str(body) else None
    return provider


def formats(provider):
    return [call["body"]["response_format"]["type"] for call in provider.calls("extract")]


def test_the_extractor_sees_what_is_known_the_last_turns_and_the_date(owner, stranger, provider):
    add_memory(owner, "My aunt lives in Graz", key="aunt.home.city")
    add_memory(stranger, "My aunt lives in Lima")
    conversation = tell(owner, "My aunt turns 70 in June")
    say(owner, "What does she enjoy?", role="assistant", conversation=conversation)
    provider.script("extract", {"memories": [fact("she loves gardening", "My aunt loves gardening")]})
    tell(owner, "she loves gardening", conversation=conversation)

    sent = json.loads(provider.calls("extract")[-1]["body"]["messages"][-1]["content"])
    assert [(each["text"], each["key"]) for each in sent["known"]] == [
        ("My aunt lives in Graz", "aunt.home.city")
    ]
    assert sent["earlier"] == [{"user": "My aunt turns 70 in June"}, {"assistant": "What does she enjoy?"}]
    assert sent["today"].startswith(timezone.now().date().isoformat())
    assert "My aunt loves gardening" in remembered(owner)


def test_anything_can_have_a_key_and_only_the_users_is_in_the_profile(owner, provider):
    proposed = [
        fact("my sister is in Lyon", key="home.city", subject="sister"),
        fact("Orion ships in May", key="Orion.launch date", subject="Orion"),
    ]
    provider.script("extract", {"memories": proposed})
    tell(owner, "my sister is in Lyon, and Orion ships in May")

    assert set(owner.memories().values_list("key", flat=True)) == {"sister.home.city", "orion.launch_date"}
    assert load_profile(owner) == []


def test_only_the_model_retires_a_memory(owner, provider):
    for text, days in (("I live in Budapest", 2), ("I live in Hungary", 1), ("I moved to Lima", 0)):
        provider.script("extract", {"memories": [fact(text, key="home.city")]})
        tell(owner, text, at=days_ago(days))
    add_memory(owner, "I live in Oslo")
    settle(owner)

    assert (len(remembered(owner)), owner.conflicts().count()) == (4, 0)
    assert len(provider.calls("judge")) == 3


def test_a_bad_proposal_is_mended_or_dropped_and_the_others_are_stored(owner, provider):
    proposed = [
        fact("I row", kind="hobby"),
        fact("I ski", occurred_on="2021", confidence=95),
        fact("I knit", key=7, message="first"),
        {"text": "I have no quote"},
        "I sail",
        fact("I sail"),
    ]
    provider.script("extract", {"memories": proposed})
    tell(owner, "I row, I ski, I knit and I sail")

    assert remembered(owner) == ["I knit", "I row", "I sail", "I ski"]
    assert (len(provider.calls("extract")), jobs.status(owner.vault).failed) == (1, 0)


@pytest.mark.parametrize(
    ("said", "text", "kept"),
    [("I play Go (围棋)", "I play Go", "I play Go"), ("I keep bees", "Owns a yacht", "I keep bees")],
)
def test_a_text_stays_unless_it_strays_from_its_quote(owner, provider, said, text, kept):
    provider.script("extract", {"memories": [fact(said, text)]})
    tell(owner, said)

    assert remembered(owner) == [kept]


def test_a_lasting_fact_is_not_dated_to_the_day_it_was_said(owner, provider):
    today = timezone.now().date().isoformat()
    proposed = [
        fact("I keep bees", occurred_on=today),
        fact("the hive swarmed", kind="event", occurred_on=today),
    ]
    provider.script("extract", {"memories": proposed})
    tell(owner, "I keep bees, and the hive swarmed")

    assert [memory.text for memory in owner.memories() if memory.occurred_at] == ["the hive swarmed"]


def test_the_answer_is_asked_for_by_a_strict_schema(owner, provider):
    tell(owner, "I keep bees")

    [call] = provider.calls("extract")
    item = call["body"]["response_format"]["json_schema"]["schema"]["properties"]["memories"]["items"]
    assert (item["required"], item["additionalProperties"]) == (list(item["properties"]), False)
    assert "decision" in item["properties"]["kind"]["enum"]


def test_a_provider_without_schemas_is_asked_in_json_mode_from_then_on(owner, provider):
    refusal = Fail(400, "This response_format type is unavailable now")
    provider.quirk = lambda body: refusal if "json_schema" in body.get("response_format", {}) else None
    provider.script("extract", {"memories": [fact("I keep bees")]})
    tell(owner, "I keep bees")
    tell(owner, "I play the cello")

    assert formats(provider) == ["json_schema", "json_object", "json_object"]
    assert remembered(owner) == ["I keep bees"]


def test_a_400_is_not_sent_again_unchanged_and_blames_no_text(owner, provider):
    provider.quirk = lambda body: Fail(400)
    say(owner, "I keep bees")
    exhaust_retries("learn")

    bodies = [json.dumps(call["body"]) for call in provider.calls()]
    assert len(bodies) == len(set(bodies))
    assert (Job.objects.get(kind="learn").failed, Message.objects.get().refused_by) == (True, "")


def test_a_summary_in_the_wrong_language_is_asked_for_again(owner, provider):
    provider.script("journal", {"note": "They chose Postgres."}, {"note": "决定用 Postgres。"})
    tell(owner, "我们决定账单系统用 Postgres，不用 MongoDB 了")

    assert owner.notes().get().text == "决定用 Postgres。"
    assert "请用中文" in provider.prompts("journal")[1]


@pytest.mark.parametrize("reasoning", ["<thought>Hm, a secret.</thought>", "Hm, a secret.</think>"])
def test_reasoning_reaches_no_reply_memory_or_note(owner, provider, reasoning):
    draft = json.dumps({"memories": [fact("We decided", "We decided on a secret")]})
    provider.defaults |= {
        "reply": f"{reasoning}\nGood choice.",
        "extract": reasoning.replace("a secret", draft)
        + json.dumps({"memories": [fact("We decided on Postgres")]}),
        "journal": f'{reasoning}{{"note": "Chose Postgres."}}',
    }
    first = chat(owner, "We decided on Postgres")
    settle(owner)
    second = ask(owner, first.conversation, "thanks")

    assert first.reply.content == "".join(finish(second)) == "Good choice."
    assert (remembered(owner), owner.notes().get().text) == (["We decided on Postgres"], "Chose Postgres.")


def test_one_refused_message_blocks_no_learning_summary_or_note(owner, refusing):
    refusing.defaults |= {"extract": {"memories": []}, "journal": {"note": "Planned the ledger."}}
    conversation = say(owner, "I fight wasps")
    talk(owner, 14, conversation)
    settle(owner)
    refusing.script("extract", {"memories": [fact("I keep bees")]})
    say(owner, "I keep bees", conversation=conversation)
    work("learn")

    conversation.refresh_from_db()
    assert (remembered(owner), conversation.summary) == (["I keep bees"], "They talked.")
    assert owner.notes().filter(text="Planned the ledger.").exists()
    assert Message.objects.exclude(refused_by="").get().content == "I fight wasps"
    assert Job.objects.get(failed=True).kind == "relearn"
    assert "Set aside" in logged_in(owner).get(f"/chat/{conversation.id}/").text


def test_one_refused_memory_blocks_no_comparison(owner, refusing):
    add_memory(owner, "I keep wasps")
    add_memory(owner, "I work nights")
    add_memory(owner, "I moved to the day shift")
    refusing.defaults["judge"] = {"verdicts": [{"statement": 0, "candidate": 0, "verdict": "update"}]}
    work()

    assert remembered(owner) == ["I keep wasps", "I moved to the day shift"]
    assert Memory.objects.exclude(refused_by="").get().text == "I keep wasps"
    assert "Set aside" in logged_in(owner).get("/memories/").text


def test_chat_works_without_a_refused_pinned_memory_and_says_so(owner, refusing):
    wasps = add_memory(owner, "I keep wasps", pinned=True)
    add_memory(owner, "I keep bees", pinned=True)
    chat(owner, "hello")
    calls = len(refusing.calls())
    exchange = chat(owner, "hello again")

    assert (exchange.reply.content, len(refusing.calls())) == ("Understood.", calls + 1)
    assert "bees" in refusing.prompts("reply")[-1]
    assert "refuses to read" in logged_in(owner).get(f"/chat/{exchange.conversation.id}/").text
    assert "wasps" in shown(owner, "hello")

    change_memory(owner, wasps, "I keep hornets")
    assert chat(owner, "hello").reply.cause == ""


def test_a_refused_turn_does_not_block_the_turns_after_it(owner, refusing):
    conversation = start_conversation(owner)
    with pytest.raises(ProviderError):
        chat(owner, "I fight wasps", conversation)

    assert chat(owner, "hello", conversation).reply.content == "Understood."


@pytest.mark.parametrize("first_fails", [False, True])
def test_two_racing_retries_store_one_reply(owner, provider, first_fails):
    provider.script("reply", Fail(500), Fail(500) if first_fails else "First.", "Second.")
    conversation = start_conversation(owner)
    with pytest.raises(ProviderError):
        chat(owner, "hello", conversation)

    for retry in [ask_again(owner, conversation), ask_again(owner, conversation)]:
        with suppress(ProviderError):
            finish(retry)

    assert conversation.messages.get(role="assistant").content == ("Second." if first_fails else "First.")
