from datetime import UTC, datetime, timedelta

import pytest

from benchmarks.contradictions import read_compatible
from memories.providers.base import Dated, Verdict
from memories.providers.local.comparing import compare_groups
from memories.providers.local.reading import describe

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


def judge(older, newer):
    old, new = (
        Dated(describe(text, at), at) for text, at in ((older, NOW), (newer, NOW + timedelta(days=1)))
    )
    return compare_groups([(new, [old])])[0][0]


@pytest.mark.parametrize(
    ("kind", "accepted", "share"),
    [
        (Verdict.REPEAT, {Verdict.REPEAT, Verdict.UNRELATED}, 1),
        (Verdict.REPEAT, {Verdict.REPEAT}, 0.6),
        (Verdict.UPDATE, {Verdict.UPDATE}, 0.6),
        (Verdict.UPDATE, {Verdict.UPDATE, Verdict.CONFLICT}, 0.9),
        (Verdict.CONFLICT, {Verdict.UPDATE, Verdict.CONFLICT}, 0.7),
        (Verdict.UNRELATED, {Verdict.UNRELATED}, 0.75),
    ],
)
def test_most_plain_pairs_get_a_fitting_verdict(kind, accepted, share):
    wrong = [(pair, verdict) for pair in PAIRS[kind] if (verdict := judge(*pair)) not in accepted]

    assert len(wrong) <= len(PAIRS[kind]) * (1 - share), wrong


def test_events_on_different_days_neither_repeat_nor_clash():
    for text in ("I ran a marathon yesterday", "I ran a half marathon yesterday"):
        assert judge("I ran a marathon yesterday", text) == Verdict.UNRELATED


@pytest.mark.parametrize("language", ["English", "Chinese"])
def test_compatible_memories_are_hardly_ever_troubled(language):
    texts = read_compatible()[language]
    pairs = [(one, other) for place, one in enumerate(texts) for other in texts[place + 1 : place + 3]]
    troubled = [pair for pair in pairs if judge(*pair) != Verdict.UNRELATED]

    assert len(troubled) <= len(pairs) * 0.03, troubled


def test_a_move_does_not_dispute_where_a_relative_lives():
    assert judge("my sister Ingrid lives in Bergen", "we moved to Trondheim") == Verdict.UNRELATED
