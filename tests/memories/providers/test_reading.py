from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.language.commands import Command
from memories.language.statements import ALIAS, USER
from memories.providers.base import Said
from memories.providers.local.intents import read_intent
from memories.providers.local.reading import HEDGED, describe, read_message
from memories.providers.local.tagging import tag
from tests.memories.providers.samples import FACTS, NOTHING, TURNS_OF_PHRASE

MONDAY = datetime(2025, 3, 10, 9, tzinfo=ZoneInfo("Asia/Shanghai"))


def propose(text, *earlier, role="user"):
    return read_message(Said(text, MONDAY, earlier=[Said(turn, MONDAY, role) for turn in earlier]))


def learn(text, *earlier, **options):
    return [candidate.statement for candidate in propose(text, *earlier, **options)]


def texts(text, *earlier, **options):
    return [statement.text for statement in learn(text, *earlier, **options)]


def test_nearly_nothing_is_learned_from_what_is_no_fact():
    samples = [text for kind in NOTHING.values() for text in kind]
    # A hedge is kept as one, with a confidence that lets it retire nothing.
    junk = [text for text in samples if any(each.confidence > HEDGED for each in learn(text))]

    assert len(junk) <= len(samples) * 0.15, junk


def test_nearly_every_common_fact_keeps_its_value():
    lost = [text for text, _, value in FACTS if not any(value in each for each in texts(text))]

    assert len(lost) <= len(FACTS) * 0.1, lost


def test_a_turn_of_phrase_rarely_gives_a_name_home_or_job():
    keyed = [
        text
        for text in TURNS_OF_PHRASE
        if any(each.key.startswith(("name", "home", "work")) for each in learn(text))
    ]

    assert len(keyed) <= len(TURNS_OF_PHRASE) * 0.2, keyed


@pytest.mark.parametrize(
    ("text", "kept", "left"),
    [
        ("im kwame", "kwame", None),
        ("I need insulin every day", "insulin", None),
        ("any stretches for desk work? 6 months pregnant so nothing on my back", "pregnant", "stretches"),
        ("推荐个耳机 我左耳听力不太好", "左耳听力", "耳机"),
        ("项目用 Spring Boot 3.2，JDK 21", "JDK 21", None),
        ("发布前要先跑集成测试", "发布前要先跑集成测试", None),
        ("we settled on Postgres over Mongo", "Postgres over Mongo", None),
        ("My blood type is A-", "A-", None),
        ("my phone is [PHONE]", "[PHONE]", None),
        ("Vivo en Valencia, ¿qué me recomiendas para el domingo?", "Valencia", "domingo"),
    ],
)
def test_the_fact_is_kept_without_the_request(text, kept, left):
    found = " | ".join(texts(text))

    assert kept in found and not (left and left in found)


@pytest.mark.parametrize(
    "text",
    [
        "I live in sweatpants",
        "I work for peanuts",
        "I prefer the first version",
        "My code is not working",
        "小说里我住在长安",
        "My name is Petra and I live in Graz. I am writing to apply for the post.\ncan you tidy this up for her?",
    ],
)
def test_idioms_tasks_fiction_and_other_peoples_text_give_no_name_home_or_job(text):
    assert [each for each in learn(text) if each.key or "prefer" in text or "code" in text] == []


def test_each_fact_of_a_run_is_a_memory():
    name, work, style = learn("我叫陈晨，负责公司的支付系统，偏好列表式回答")

    assert (name.key, name.object, style.key) == ("name", "陈晨", "style.format")
    assert "支付系统" in work.text


@pytest.mark.parametrize(
    ("first", "second", "who", "quote"),
    [
        ("My aunt turns 70 in June", "she loves gardening", "aunt", "she loves gardening"),
        ("我表姐在成都当老师", "她特别喜欢爬山", "表姐", "她特别喜欢爬山"),
    ],
)
def test_a_pronoun_gets_the_person_from_an_earlier_turn(first, second, who, quote):
    [statement] = learn(second, first)

    assert who in statement.text
    assert (statement.subject, statement.quote, statement.key) == (who, quote, "")


def test_whole_sentences_after_a_question_stay_whole():
    found = texts(
        "Lantern depends on Ledger. Ledger runs on Redis.", "What is Lantern built on?", role="assistant"
    )

    assert found == ["Lantern depends on Ledger", "Ledger runs on Redis"]


def test_a_bare_answer_is_kept_with_its_question():
    assert texts("Leeds", "Glad to help. Which city do you live in?", role="assistant") == [
        "Which city do you live in? Leeds"
    ]


@pytest.mark.parametrize(
    ("text", "triple"),
    [
        ("I live in Porto", (USER, "live in", "Porto")),
        ("my sister lives in Lyon", ("sister", "lives in", "Lyon")),
        ("Robert is also called Bob", ("Robert", ALIAS, "Bob")),
        ("王伟又叫老王", ("王伟", ALIAS, "老王")),
    ],
)
def test_a_triple_is_in_the_users_words(text, triple):
    [statement] = learn(text)

    assert (statement.subject, statement.relation, statement.object) == triple


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("I passed my exam yesterday", date(2025, 3, 9)),
        ("昨天我通过了考试", date(2025, 3, 9)),
        ("My flight is on Friday", date(2025, 3, 14)),
        ("I swim every Friday", None),
        ("My birthday is March 3", None),
        ("我今年28岁", None),
    ],
)
def test_an_event_is_dated_and_what_recurs_is_not(text, day):
    [candidate] = propose(text)

    assert (candidate.occurred_on, candidate.expires_on) == (day, None)


@pytest.mark.parametrize(
    ("text", "days"),
    [("I'm in Xi'an this week", 6), ("我这周在西安出差", 6), ("I'm living in Split for two weeks", 14)],
)
def test_a_passing_state_has_a_last_day_unless_added_by_hand(text, days):
    [candidate] = propose(text)

    assert (candidate.expires_on, candidate.statement.key) == (MONDAY.date() + timedelta(days=days), "")
    assert describe(text, MONDAY).expires_at is None


def test_a_fact_at_the_end_of_the_longest_message_is_found():
    assert "I live in Leeds" in texts("The sky was grey. " * 5500 + "By the way, I live in Leeds")


@pytest.mark.parametrize("unit", [" ", "\n", "a", "我", "“", "oh ", "<a>", "<memory>"])
def test_a_run_of_one_thing_is_survived(unit):
    text = unit * (100_000 // len(unit))

    assert all(each.quote in text for each in learn(text))


PIECES = (
    'I |I’m |my |live in |like |and |, |. |?|\n|\r\n|"|我|喜欢|，|。|猫|İ|ﬁ|😀| |is |Leeds|[PHONE]|today|A-'
)


@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=14).map("".join))
@settings(deadline=None, max_examples=100, derandomize=True)
def test_a_quote_is_always_what_was_said(text):
    assert all(each.quote and each.quote in text and each.text for each in learn(text))
    assert describe(text, MONDAY).text == text


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("I live in Porto.", "home.city"),
        ("User lives in Porto", "home.city"),
        ("Is allergic to nuts", "health.allergy"),
        ("用户住在成都", "home.city"),
        ("I live in Porto and I have a cat", ""),
        ("Do I live in Porto?", ""),
        ("Buy milk", ""),
    ],
)
def test_describe_keeps_the_text_whole(text, key):
    statement = describe(text, MONDAY)

    assert (statement.text, statement.key) == (text, key)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (
            "I had lunch with Maria Lopez from Google in Chicago",
            {"Maria Lopez": "person", "Google": "organisation", "Chicago": "place"},
        ),
        ("昨天和李明一起去了北京", {"李明": "person", "北京": "place"}),
        ("Please write a poem. On Monday I met the team.", {}),
        ("我的朋友马上就到，高兴极了", {}),
    ],
)
def test_names(text, names):
    assert {name.text: name.label for name in tag(text).names} == names


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("Can you save to memory that I work night shifts", Command("remember", "I work night shifts")),
        ("Delete my birthday", Command("forget", "my birthday")),
        ("Don't remember this, but I have epilepsy.", Command("private")),
        ("这个别记，我在吃抗抑郁的药", Command("private")),
        ("Forget Java, how do I do this in Rust?", None),
        ("Delete the last paragraph", None),
        ("把第二段删掉", None),
        ("do you remember my name?", None),
    ],
)
def test_a_command_is_one_only_when_it_is_meant_for_the_memory(text, command):
    assert read_intent(text).command == command


def test_a_reaction_to_an_answer_is_no_memory_but_a_fact_in_a_follow_up_is():
    answer = "You could see the castle, the harbour market or the botanical garden."

    assert texts("Those sound lovely! I'll definitely check out the market", answer, role="assistant") == []
    assert texts("Is the garden step free? I use a wheelchair", answer, role="assistant") == [
        "I use a wheelchair"
    ]
