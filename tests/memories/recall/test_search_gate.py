"""Whether a hit is about the query at all."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

from memories.recall.search import search
from memories.writing.editing import add_memory

HOBBIES = tomllib.loads((Path(__file__).parents[3] / "benchmarks/relevance.toml").read_text("utf-8"))[
    "hobbies"
]
ASIDE = ["convert 3 km to miles", "三公里等于多少英里？", "hi", "谢谢", "What is the capital of Australia?"]


def relevant(access, query):
    return [hit.text for hit in search(access, query, limit=100) if hit.relevant]


def test_fifty_hobbies_have_nothing_to_say_to_other_requests(owner):
    for text in HOBBIES:
        add_memory(owner, text)
    assert {query: relevant(owner, query) for query in ASIDE} == {query: [] for query in ASIDE}
    assert relevant(owner, "My sourdough will not rise") == ["I bake sourdough bread"]


@pytest.mark.parametrize("texts", [["我对花生过敏"], ["我对花生过敏", "I live in Lisbon"]])
def test_the_gate_holds_in_a_tiny_vault_and_across_languages(owner, texts):
    for text in texts:
        add_memory(owner, text)
    assert relevant(owner, "Do I have any allergies?") == ["我对花生过敏"]
    assert not any(relevant(owner, query) for query in ASIDE)


def test_words_decide_when_the_embedder_is_down(owner, embedder):
    embedder.status = lambda texts: 503
    for text in ("家里有只猫", "I keep bees", "I live three miles from the office"):
        add_memory(owner, text)
    assert relevant(owner, "我的猫叫什么？") == ["家里有只猫"]
    assert relevant(owner, "How are my bees?") == ["I keep bees"]
    assert relevant(owner, "convert 30 nautical miles to km in a spreadsheet") == []


def test_a_model_whose_cosines_are_all_high_is_gated_too(owner, embedder):
    # A large shared component puts unrelated texts at 0.75, as E5 and ada-002 do.
    embedder.reshape = lambda vectors: np.hstack([vectors, np.full((len(vectors), 1), 3**0.5)])
    for text in ("我对花生过敏", "I live in Lisbon", "I play the cello"):
        add_memory(owner, text)
    assert relevant(owner, "Do I have any allergies?") == ["我对花生过敏"]
    assert not any(relevant(owner, query) for query in ASIDE)
