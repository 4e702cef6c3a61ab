"""Parses the training files, whose form is in `briefs/`. Run as a module, it reports the lines that are malformed."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from memories.providers.local.inputs import FLAGS, TOPICS

NAME_KINDS = {"P": "person", "L": "place", "O": "organisation", "J": "project", "T": "thing"}
VERDICTS = {"R": "repeat", "U": "update", "C": "conflict", "N": "unrelated"}

_MARK = re.compile(
    r"\[\[(?P<span>[a-z. ]+)\||\{(?P<name>[A-Z])\||(?P<subject><<(?!\s))|(?P<value>⟨)|(?P<close>\]\]|\}|>>|⟩)"
)
_CLOSERS = {"span": "]]", "name": "}", "subject": ">>", "value": "⟩"}


@dataclass(frozen=True)
class Mark:
    start: int
    end: int
    label: str


@dataclass
class Example:
    text: str = ""
    before: str = ""
    marks: dict[str, list[Mark]] = field(default_factory=lambda: {layer: [] for layer in _CLOSERS})


@dataclass(frozen=True)
class Pair:
    earlier: str
    later: str
    verdict: str


def parse_message(line: str) -> Example:
    example, position = Example(), 0
    line = line.replace("\\n", "\n")
    if line.startswith(("A: ", "U: ")) and " ==> " in line:
        before, line = line[3:].split(" ==> ", 1)
        example.before = parse_message(before).text
    opened: list[tuple[str, str, int]] = []
    for mark in _MARK.finditer(line):
        example.text += line[position : mark.start()]
        position = mark.end()
        if mark.lastgroup and mark.lastgroup != "close":
            if any(layer == mark.lastgroup for layer, _, _ in opened):
                raise ValueError(f"one {mark.lastgroup} inside another")
            opened.append((mark.lastgroup, mark[mark.lastgroup], len(example.text)))
        elif opened and _CLOSERS[opened[-1][0]] == mark[0]:
            layer, label, start = opened.pop()
            example.marks[layer].append(Mark(start, len(example.text), _check_label(layer, label)))
        else:
            example.text += mark[0]  # A bracket of pasted code.
    if opened:
        raise ValueError(f"a {opened[-1][0]} is not closed")
    example.text += line[position:]
    return example


def parse_pairs(line: str) -> list[Pair]:
    earlier, *later = line.split(" || ")
    if not later or any(each[:1] not in VERDICTS or each[1:2] != " " for each in later):
        raise ValueError("each later statement follows ' || ', a verdict's letter and a space")
    return [Pair(earlier.strip(), each[2:].strip(), VERDICTS[each[0]]) for each in later]


def read_lines(path: Path) -> list[str]:
    return [line.strip() for line in path.read_text("utf-8").splitlines() if line.strip()]


def find_faults(path: Path) -> Iterator[str]:
    parse = parse_pairs if path.parent.name == "pairs" else parse_message
    for line in read_lines(path):
        try:
            parse(line)
        except ValueError as error:
            yield f"{path}: {error}: {line}"


def _check_label(layer: str, label: str) -> str:
    if layer == "name" and label not in NAME_KINDS:
        raise ValueError(f"unknown kind of name {label!r}")
    if layer == "span":
        topic, *flags = label.split()
        if topic not in TOPICS or not set(flags) <= set(FLAGS):
            raise ValueError(f"unknown topic or flag in {label!r}")
    return label


if __name__ == "__main__":
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in find_faults(Path(name))) or None)
