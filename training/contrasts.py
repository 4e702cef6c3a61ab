"""Makes pairs of facts that differ in one value only.

Written pairs that share most of their words are mostly repeats. Without these, the model learns to take any such pair
for one.
"""

import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from training.markup import Example, Pair

# What a second value in the same words means, by topic.
_OTHER_VALUE = {
    **dict.fromkeys(("home.city", "home.region", "home.country", "timezone", "pronouns"), "update"),
    **dict.fromkeys(("work.role", "work.employer", "work.city", "name.preferred", "age"), "update"),
    **dict.fromkeys(("name", "birthday", "home.origin"), "conflict"),
    **dict.fromkeys(("hobby", "dislikes", "health.allergy", "health.condition"), "unrelated"),
    **dict.fromkeys(("diet.avoids", "languages", "belongings", "goals", "event"), "unrelated"),
}
# Facts on these topics hold one figure at a time.
_FIGURES = ("age", "money", "project", "rule", "plan", "routine", "work.detail", "home.housing", "trait")
# These topics lie close in meaning, yet a life holds one of each.
_COMPANIONS = (
    ("work.role", "work.employer"),
    ("work.role", "work.city"),
    ("home.city", "work.employer"),
    ("home.city", "home.origin"),
    ("age", "birthday"),
    ("name", "name.preferred"),
)
_LONGEST = 60


@dataclass(frozen=True)
class Fact:
    head: str
    value: str
    tail: str

    def worded(self, value: str | None = None) -> str:
        return f"{self.head}{value or self.value}{self.tail}"


def make_contrasts(examples: Iterable[Example], chance: random.Random) -> Iterator[Pair]:
    """The examples must be in one language, since values move between them."""
    facts = _facts_by_topic(examples)
    for topic, pool in facts.items():
        for fact in pool:
            if verdict := _OTHER_VALUE.get(topic):
                for other in chance.choices(pool, k=1 if verdict == "unrelated" else 2):
                    old, new = fact.value.casefold(), other.value.casefold()
                    if old not in new and new not in old:
                        yield Pair(fact.worded(), fact.worded(other.value), verdict)
            if topic in _FIGURES and (changed := _change_digit(fact.value, chance)) != fact.value:
                yield Pair(fact.worded(), fact.worded(changed), "update")
            if chance.random() < 0.2:
                retyped = chance.choice([str.lower, str.capitalize])(fact.worded())
                yield Pair(fact.worded(), retyped + chance.choice(["", ".", "!"]), "repeat")
    for topics in _COMPANIONS:
        pools = [facts.get(topic, []) for topic in topics]
        for _ in range(min(map(len, pools))):
            earlier, later = (chance.choice(pool).worded() for pool in chance.sample(pools, 2))
            yield Pair(earlier, later, "unrelated")


def _facts_by_topic(examples: Iterable[Example]) -> dict[str, list[Fact]]:
    facts: dict[str, list[Fact]] = {}
    for example in examples:
        text = example.text
        for span in example.marks["span"]:
            values = [value for value in example.marks["value"] if span.start <= value.start < span.end]
            # A label with a flag is left out: such a fact is another person's, or passing, or over.
            if len(values) == 1 and " " not in span.label and span.end - span.start <= _LONGEST:
                start, end = values[0].start, values[0].end
                fact = Fact(text[span.start : start], text[start:end], text[end : span.end])
                facts.setdefault(span.label, []).append(fact)
    return facts


def _change_digit(value: str, chance: random.Random) -> str:
    digits = [found.start() for found in re.finditer("[0-9]", value)]
    if not digits:
        return value
    at = chance.choice(digits)
    return f"{value[:at]}{chance.randint(1, 9)}{value[at + 1 :]}"
