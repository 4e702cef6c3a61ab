"""Defines what goes into the local model and what comes out.

Training imports this too, so the two cannot drift apart.
"""

from dataclasses import dataclass
from typing import Any

TOPICS = (
    *("name", "name.preferred", "age", "birthday", "pronouns", "timezone", "languages"),
    *("home.city", "home.region", "home.country", "home.origin", "home.housing"),
    *("work.role", "work.employer", "work.city", "work.detail", "education"),
    *("family", "family.status", "people", "pets"),
    *("health.allergy", "health.condition", "diet", "diet.avoids"),
    *("likes", "dislikes", "hobby", "routine", "goals", "vehicle", "belongings", "money", "tools"),
    *("style.length", "style.language", "style.tone", "style.format"),
    *("work.project", "project", "decision", "rule", "plan", "event", "alias", "trait"),
    *("remember", "forget", "private"),
)
FLAGS = ("other", "passing", "ended", "maybe", "answer")
NAME_KINDS = ("person", "place", "organisation", "project", "thing")
VERDICTS = ("unrelated", "repeat", "update", "conflict")

# Each layer marks stretches of the message, and the layers may overlap.
LAYERS = ("span", "name", "subject", "value")
OUTSIDE, BEGINS, CONTINUES = 0, 1, 2
# A Chinese token can straddle a name's edge, as 在北京 does, so the model also says how many characters to trim.
TRIMS = 3
TOKEN_HEADS = {
    **dict.fromkeys(LAYERS, 3),
    **{f"{layer}.{edge}": TRIMS for layer in LAYERS for edge in ("lead", "trail")},
    "topic": len(TOPICS),
    "flags": len(FLAGS),
    "name_kind": len(NAME_KINDS),
}

START, END, UNKNOWN = 0, 2, 3
# The base's <mask>, which no text produces, tells the encoder that it is comparing and not reading.
COMPARE = 250_001
MESSAGE_TOKENS = 190
BEFORE_TOKENS = 32
STATEMENT_TOKENS = 64


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    # Where each token lies in the text, without the space before it.
    offsets: list[tuple[int, int]]


def model_ids(pieces: list[int]) -> list[int]:
    """The model's ids are SentencePiece's moved up by one, but for "unknown", which is 0 there."""
    return [piece + 1 if piece else UNKNOWN for piece in pieces]


def tokenize(tokenizer: Any, text: str) -> Tokens:
    # SentencePiece drops line breaks, which are what sets pasted text apart.
    shown = text.replace("\n", "¶")
    if shown.isupper() and len(shown.lower()) == len(shown):
        shown = shown.lower()
    found = tokenizer.encode(shown, out_type="offset_mapping")
    offsets = [(end - len(shown[start:end].lstrip()), end) for start, end in found["offsets"]]
    return Tokens(model_ids(found["ids"]), offsets)


def reading_input(message: list[int], before: list[int]) -> list[int]:
    """Of a long turn before, the start sets the scene and the end asks the question."""
    if len(before) > BEFORE_TOKENS:
        before = before[: BEFORE_TOKENS // 2] + before[-BEFORE_TOKENS // 2 :]
    return [START, *message, END, *([*before, END] if before else [])]


def comparing_input(earlier: list[int], later: list[int]) -> tuple[list[int], int]:
    """Returns the ids, and the position at which the later statement starts."""
    first = [COMPARE, *earlier[:STATEMENT_TOKENS], END]
    return [*first, *later[:STATEMENT_TOKENS], END], len(first)
