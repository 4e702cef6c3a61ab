import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.language.terms import terms
from memories.recall.passages import WIDTH, split_reply, split_text


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("花生", "我对花生过敏"),
        ("猫", "家里有只猫"),
        ("python", "常用Python写脚本"),
        ("ｐｙｔｈｏｎ", "I use Python"),
        ("What did I buy?", "I bought bikes"),
        ("cafe", "the Café’s menu"),
        ("A项目", "张三负责A项目"),
        ("running", "she runs"),
    ],
)
def test_a_query_finds_its_words_in_other_forms(query, text):
    assert terms(query)
    assert set(terms(query)) <= set(terms(text))


def test_stop_words_and_clitics_leave_nothing():
    assert terms("What's it that I don't? 这是什么呢") == []


def test_a_stop_word_set_in_chinese_is_a_name():
    assert "a" in terms("A项目")
    assert "it" in terms("我做IT")


def test_languages_named_by_a_sign_stay_apart():
    assert terms("C, C++ and C#") == ["c", "c++", "c#"]


def test_passages_end_with_sentences():
    english, chinese = "This sentence is about forty bytes long. ", "这句话大约有四十个字节那么长。"
    for sentence in (english, chinese):
        pieces = split_text(sentence * 30)
        assert len(pieces) > 3
        assert all(piece.endswith(sentence) for piece in pieces)


@settings(max_examples=100, deadline=None, database=None)
@given(st.lists(st.sampled_from(["word ", "x" * 170, "长" * 70, "。", ". ", "\n", "😀", " " * 200])))
def test_splitting_loses_nothing_and_keeps_to_the_width(parts):
    text = "".join(parts)
    assert "".join(split_text(text)) == "".join(split_reply(text)) == text
    assert all(0 < len(piece.encode()) <= WIDTH for piece in split_text(text))
