"""Loads the patterns in en.toml and zh.toml.

Every pattern is a regular expression that ignores case. `{name}` stands for the pattern of that name, and a
line break with the indentation after it is dropped.
"""

import re
import tomllib
from functools import cache
from pathlib import Path

_REFERENCE = re.compile(r"\{([a-z_]+)\}")


class Patterns:
    def __init__(self, code: str) -> None:
        data = tomllib.loads(Path(__file__).with_name(f"{code}.toml").read_text(encoding="utf-8"))
        self._sources: dict[str, str] = data["patterns"]
        self._compiled = {name: self._compile(source) for name, source in self._sources.items()}
        self.questions = {key: self._compile(source) for key, source in data["questions"].items()}

    def __getitem__(self, name: str) -> re.Pattern[str]:
        return self._compiled[name]

    def _compile(self, source: str) -> re.Pattern[str]:
        return re.compile(self._expand(source), re.IGNORECASE | re.MULTILINE)

    def _expand(self, source: str) -> str:
        source = re.sub(r"\n *", "", source)
        return _REFERENCE.sub(lambda found: f"(?:{self._expand(self._sources[found[1]])})", source)


@cache
def languages() -> tuple[Patterns, Patterns]:
    return Patterns("en"), Patterns("zh")


def mentions(name: str, text: str) -> bool:
    return any(language[name].search(straighten(text)) for language in languages())


def straighten(text: str) -> str:
    """Keeps every offset, so that a span found in the result is a span of the original."""
    return text.replace("’", "'").replace("\r", "\n").replace("\u3000", " ").replace("\xa0", " ")
