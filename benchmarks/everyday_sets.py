"""Reads the everyday sets, whose form is in everyday/brief.md."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TEST = Path(__file__).with_name("everyday") / "test"


@dataclass(frozen=True)
class Labelled:
    text: str
    facts: list[str]
    names: list[str]


@dataclass(frozen=True)
class Change:
    changed: bool
    first: str
    later: str
    words: str


def read_messages(data: Path) -> dict[str, list[Labelled]]:
    return {name: [_labelled(line) for line in text.splitlines()] for name, text in _files(data, "messages")}


def read_changes(data: Path) -> dict[str, list[Change]]:
    return {name: [_change(line) for line in text.splitlines()] for name, text in _files(data, "changes")}


def read_months(data: Path) -> dict[str, dict[str, Any]]:
    return {name: tomllib.loads(text) for name, text in _files(data, "month")}


def says(text: str, words: str) -> bool:
    return " ".join(words.casefold().split()) in " ".join(text.casefold().split())


def _files(data: Path, kind: str) -> Iterator[tuple[str, str]]:
    """Reads `data` if it holds such files, and else the test set."""
    for path in sorted(data.glob(f"{kind}-*")) or sorted(TEST.glob(f"{kind}-*")):
        yield path.stem.partition("-")[2], path.read_text("utf-8").strip()


def _labelled(line: str) -> Labelled:
    line, _, names = line.replace("\\n", "\n").partition(" @@ ")
    text, *facts = line.split(" ## ")
    return Labelled(text, facts, names.split("; ") if names else [])


def _change(line: str) -> Change:
    verdict, first, later, words = line.replace("\\n", "\n").split(" | ")
    return Change(verdict == "changed", first, later, words)
