import pytest


def prompt(api, **options):
    context = api("POST /context", {"query": "Which bees do I keep?", **options})
    return "\n".join(turn["content"] for turn in context["messages"])


def test_signals_come_on_request_and_add_up_to_the_score(api):
    api.add("I keep bees")
    [plain], [explained] = (
        api("POST /search", {"query": "bees", "explain": on})["items"] for on in (False, True)
    )
    assert plain["signals"] is None
    assert sum(explained["signals"].values()) == pytest.approx(explained["score"], abs=1e-4)


def test_sections_are_a_list_or_switches(api):
    api.add("I keep bees")
    conversation, _ = api.say("The weather turned")
    whole = prompt(api, conversation_id=conversation)
    assert "I keep bees" in whole and "weather" in whole
    assert prompt(api, conversation_id=conversation, sections=["window"]) == "The weather turned"
    switched = prompt(api, conversation_id=conversation, sections={"window": False})
    assert "I keep bees" in switched and "weather" not in switched
    assert prompt(api, sections=[]) == ""


def test_a_context_says_what_it_dropped(api):
    api.add("I keep bees")
    context = api("POST /context", {"query": "convert 3 km to miles", "explain": True})
    assert [(each["hit"]["text"], each["reason"]) for each in context["dropped"]] == [("I keep bees", "gate")]


@pytest.mark.parametrize("route", ["search", "context"])
def test_what_an_app_was_shown_is_recorded(api, route):
    memory = api.add("I keep bees")["id"]
    assert api(f"GET /memories/{memory}/recalls")["items"] == []
    api(f"POST /{route}", {"query": "Which bees do I keep?"})
    [recall] = api(f"GET /memories/{memory}/recalls")["items"]
    assert (recall["memory_id"], recall["reply_id"]) == (memory, None)


def test_a_temporary_conversation_neither_recalls_nor_teaches(api):
    api.add("I keep bees")
    conversation, [message] = api.tell("I play the cello", temporary=True)
    assert message["off_record"]
    assert prompt(api, conversation_id=conversation) == "I play the cello"
    assert api.texts() == ["I keep bees"]
