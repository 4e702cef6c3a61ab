from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import combinations

import pytest

from benchmarks.contradictions import read_compatible
from memories.language.statements import Statement
from memories.learning.local import Verdict, describe, extract_statements, judge, judge_closely
from memories.providers.models import JUDGE, fetch_model

NOW = datetime(2025, 3, 10, 9, tzinfo=UTC)

PAIRS = {
    Verdict.REPEAT: [
        ("I play the cello", "i play the cello."),
        ("I live in Chengdu", "I'm based in Chengdu"),
        ("I live in Chengdu with my wife", "I live in Chengdu"),
        ("I have 2 cats", "I have two cats"),
        ("我喜欢咖啡", "我很喜欢咖啡"),
    ],
    Verdict.UPDATE: [
        ("My locker is 214", "My locker is 241"),
        ("I live in Chengdu", "I moved to Berlin"),
        ("I live in Chengdu", "I no longer live in Chengdu"),
        ("I work at Acme", "I left Acme"),
        ("I drink coffee every morning", "I don't drink coffee anymore"),
        ("I smoke", "I quit smoking"),
        ("I like tea", "I hate tea"),
        ("I have 2 cats", "I have three cats"),
        ("The server runs on port 80", "The server runs on port 8080"),
        ("my mom lives in Xi'an", "my mother lives in Beijing"),
        ("my sister lives in Xi'an", "my sister moved to Beijing"),
        ("Keep your answers short", "From now on give detailed answers"),
        ("我喝咖啡", "我不喝咖啡了"),
        ("我喝咖啡", "我戒咖啡了"),
        ("我对鸡蛋过敏", "我对鸡蛋不过敏了"),
        ("我在美团上班", "我从美团离职了"),
        ("我单身", "我上周结婚了"),
        ("I'm single", "I got married last week"),
        ("I like coffee", "I've gone off coffee"),
        ("I have a Honda", "I sold my Honda"),
        ("我喝奶茶", "奶茶我已经不喝了"),
        ("I love running", "I don't like running any more"),
        ("我的储物柜是214", "我的储物柜是241"),
        ("我住在成都", "我搬到上海了"),
        ("张三负责A项目", "张三不再负责A项目"),
    ],
    Verdict.CONFLICT: [
        ("my friend lives in Xi'an", "my friend lives in Beijing"),
        ("My son is 3", "My son is 7"),
        ("I live in Berlin", "I moved to France"),
        ("I drink black coffee", "I don't drink coffee"),
        ("I like tea and I have a cat", "I hate tea"),
        ("The deadline is March 15", "The deadline is April 2"),
        ("我朋友住在西安", "我朋友住在北京"),
    ],
    Verdict.UNRELATED: [
        ("I like tea", "I like coffee"),
        ("I'm vegan", "I avoid gluten"),
        ("I'm allergic to peanuts", "I'm allergic to shellfish"),
        ("I live in Chengdu", "I live in China"),
        ("I'm a nurse", "I'm also a teacher"),
        ("I drink coffee", "I don't drink coffee after 6"),
        ("I smoke", "I used to smoke"),
        ("I ran 5 km", "I ran 10 km"),
        ("I have a meeting at 3", "I have a meeting at 5"),
        ("Ticket 12 is closed", "Ticket 13 is closed"),
        ("Alice manages Bob", "Bob manages Alice"),
        ("I run before work", "I run after work"),
        ("I use C++", "I use C#"),
        ("我养了一只猫", "我养了一只狗"),
        ("我喜欢喝茶", "我不喜欢喝奶茶"),
        ("我吃辣", "我同事不吃辣"),
    ],
}


def closely(older, newer, similarity=0.6):
    return judge_closely([(describe(older, NOW), describe(newer, NOW), similarity)])[0]


@pytest.mark.parametrize(
    ("older", "newer", "verdict"), [(*pair, verdict) for verdict, pairs in PAIRS.items() for pair in pairs]
)
def test_the_verdict_does_not_depend_on_similarity(older, newer, verdict):
    for similarity in (None, 0.1, 0.99):
        assert judge(describe(older, NOW), describe(newer, NOW), similarity) == verdict


@pytest.mark.parametrize(
    "said",
    [
        "I live in Chengdu. my sister lives in Xi'an. I have a cat. I'm in Xi'an this week and I got a dog",
        "我住在成都。我姐姐住在西安。我有一只猫。我这周在西安，还养了一只狗",
    ],
)
def test_a_trip_a_sister_and_a_second_pet_retire_nothing(said):
    statements = extract_statements(said, NOW)
    assert len(statements) == 5
    assert set(judge_closely([(*pair, 0.9) for pair in combinations(statements, 2)])) == {Verdict.UNRELATED}


def test_events_on_different_days_neither_repeat_nor_clash():
    first = describe("I went swimming today", NOW)
    for text in ("I went swimming today", "I did not go swimming today"):
        assert judge_closely([(first, describe(text, NOW + timedelta(days=1)), 0.99)]) == [Verdict.UNRELATED]


def test_a_key_that_an_app_made_up_holds_one_value_for_each_subject():
    older, newer = Statement("Free plan", key="crm.plan"), Statement("Pro plan", key="crm.plan")
    assert judge(older, newer, None) == Verdict.UPDATE
    assert judge(older, replace(newer, subject="Bob"), None) == Verdict.UNRELATED


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Sushi is my favourite", "I can't stand sushi"),
        ("I went on a cruise", "I have never been on a cruise"),
        ("I am vegetarian", "I love steak"),
        ("My sister is a vet", "I am an only child"),
        ("我是素食主义者", "我喜欢吃牛排"),
        ("我没有孩子", "我女儿五岁"),
    ],
)
def test_the_audit_finds_more_by_rules_alone(older, newer, settings, tmp_path):
    settings.MODEL_DIR = tmp_path
    assert judge(describe(older, NOW), describe(newer, NOW), 0.6) == Verdict.UNRELATED
    assert closely(older, newer) == Verdict.CONFLICT


def test_the_model_reads_loose_wording_and_is_optional(settings, tmp_path):
    fetch_model(JUDGE)
    pair = (
        "Our flat is lovely and quiet at night.",
        "The street is so noisy that nobody here can ever sleep, not once.",
    )
    assert closely(*pair) == Verdict.CONFLICT
    settings.MODEL_DIR = tmp_path
    assert closely(*pair) == Verdict.UNRELATED


@pytest.mark.parametrize("language", ["English", "Chinese"])
def test_compatible_memories_are_left_alone(language):
    fetch_model(JUDGE)
    statements = [describe(text, NOW) for text in read_compatible()[language]]
    pairs = [
        (one, other, 0.6)
        for place, one in enumerate(statements)
        for other in statements[place + 1 : place + 5]
    ]
    verdicts = zip(pairs, judge_closely(pairs), strict=True)
    assert [
        (one.text, other.text) for (one, other, _), verdict in verdicts if verdict != Verdict.UNRELATED
    ] == []
