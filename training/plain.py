"""Cuts facts out of their messages, to be read alone and with other names in them.

Most written messages are loose and long. Yet people also state a bare fact, and an app's memories are nothing else.
"""

import random
from collections.abc import Iterator, Sequence

from training.markup import Example, Mark

# A span that starts otherwise may need its message to be a fact: "my warfarin".
_OPENINGS = ("i ", "i'", "im ", "we ", "my name", "我")
_NO_FACTS = ("remember", "forget", "private")
_LONGEST = 50


def make_plain(examples: Sequence[Example], chance: random.Random) -> Iterator[Example]:
    """The examples must be in one language, since names move between them."""
    facts = [fact for example in examples for fact in _cut_out(example)]
    names: dict[tuple[str, str], list[str]] = {}
    for fact in facts:
        for name in fact.marks["name"]:
            names.setdefault(_role(fact, name), []).append(fact.text[name.start : name.end])
    for fact in facts:
        yield fact
        for name in fact.marks["name"][:1] * 2:
            yield _rename(fact, name, chance.choice(names[_role(fact, name)]))


def _cut_out(example: Example) -> Iterator[Example]:
    for span in example.marks["span"]:
        text = example.text[span.start : span.end]
        is_fact = span.label not in _NO_FACTS and "answer" not in span.label
        if is_fact and len(text) <= _LONGEST and text.lower().startswith(_OPENINGS):
            marks = {
                layer: [
                    Mark(mark.start - span.start, mark.end - span.start, mark.label)
                    for mark in its_marks
                    if span.start <= mark.start and mark.end <= span.end
                ]
                for layer, its_marks in example.marks.items()
            }
            yield Example(text, "", marks)


def _role(fact: Example, name: Mark) -> tuple[str, str]:
    return fact.marks["span"][0].label, name.label


def _rename(fact: Example, name: Mark, new: str) -> Example:
    def moved(at: int) -> int:
        return at if at <= name.start else max(at, name.end) + len(new) - (name.end - name.start)

    marks = {
        layer: [Mark(moved(mark.start), moved(mark.end), mark.label) for mark in its_marks]
        for layer, its_marks in fact.marks.items()
    }
    return Example(fact.text[: name.start] + new + fact.text[name.end :], "", marks)
