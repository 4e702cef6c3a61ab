import pytest

from memories.language.reasoning import ReasoningFilter, without_reasoning
from memories.language.text import find_quote, fingerprint, is_translated
from memories.language.voice import own_words, without_injected


@pytest.mark.parametrize(
    "added",
    [
        "<relevant-memories>I live in Perth</relevant-memories>",
        '<system-reminder kind="x">\nI am in Perth\n</system-reminder>',
        "<environment_details>cwd: /perth</environment_details>",
        "Relevant memories:\n- I live in Perth\n- I like tea\n",
        "相关记忆：\n1. 我住在Perth\n",
        '- 2025-03-01 (disputed) "I live in Perth"',
        "- “I live in Perth” (2025-03-01)",
    ],
)
def test_what_a_client_adds_is_left_out(added):
    assert without_injected(f"{added}\nwhat now?") == without_injected(f"what now?\n{added}") == "what now?"


@pytest.mark.parametrize(
    "text", ["a < b and c > d", "<memory> is a tag", "<document>Perth</document>", " - tea\n"]
)
def test_other_text_is_indexed_as_it_is(text):
    assert without_injected(text) == text


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("<document>I live in Perth</document> sum it up", "sum it up"),
        ("<user_query>I live in Perth</user_query>", "I live in Perth"),
        ("```\nI am a nurse\n```\nwhy?", "why?"),
        ("> I am a nurse\nis this polite?", "is this polite?"),
    ],
)
def test_own_words(text, own):
    assert own_words(text) == own


@pytest.mark.parametrize("size", [1, 3, 100])
@pytest.mark.parametrize("opening", ["<think>", "<thought>", ""])
def test_reasoning_is_dropped_wherever_a_stream_splits(opening, size):
    text = f"{opening}Hm, bees.\n</{opening[1:] or 'think>'}\nHello"
    stream = ReasoningFilter(unopened=not opening)
    pieces = [stream.feed(text[start : start + size]) for start in range(0, len(text), size)]

    assert "".join(pieces) + stream.finish() == without_reasoning(text) == "Hello"


@pytest.mark.parametrize(
    "text", ["It ends with `</think>`.", "Write <think>so</think> there", "```\n</think>\n```"]
)
def test_talk_about_the_tags_stays(text):
    assert without_reasoning(text) == text


def test_a_sign_is_part_of_a_value():
    assert len({fingerprint(f"My blood type is {each}") for each in ("A", "A+", "A-")}) == 3
    assert find_quote("blood type is a", "My blood type is A-, sadly")[0] == "blood type is A-"


@pytest.mark.parametrize(
    ("text", "original", "translated"),
    [
        ("I write Rust", "我用 Neovim 写 Rust", True),
        ("我下围棋", "I play Go", True),
        ("I play Go", "I play Go (围棋)", False),
        ("I play Go (围棋)", "I play Go", False),
    ],
)
def test_a_borrowed_word_is_no_translation(text, original, translated):
    assert is_translated(text, original) == translated
