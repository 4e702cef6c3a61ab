"""Loads a language's TOML file of patterns.

Every pattern is a regular expression that ignores case. `{name}` stands for the pattern of that name, and a
line break with the indentation after it is dropped. A rule's `match` may capture `subject`, `relation` and
`object`; its `subject` and `object` fields say what kind of entity stands at that end of the relation.
The pattern `(?!)` never matches: it stands where a language has no use for a name.

To keep the work linear, a pattern that is searched in a whole message has only bounded repeats. The others
see one clause, cut to MAX_CLAUSE characters.
"""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

MAX_CLAUSE = 500
HAN = re.compile("[\u3400-\u9fff]")
_REFERENCE = re.compile(r"\{([a-z_]+)\}")
_RELATIONS = re.compile(r"\(\?P<relation>([^()]*)")
_ENGLISH_START = re.compile(r"\W*(?:i|im|my|we|our|please|call me)\b[ '][a-z]", re.IGNORECASE)


@dataclass(frozen=True)
class Rule:
    match: re.Pattern[str]
    key: str = ""
    relation: str = ""
    kind: str = "fact"
    subject: str = ""
    object: str = ""
    # Its relation has one value at a time, though it has no key.
    single: bool = False
    # Also holds of a stranger who is named: "Maria lives in Porto".
    named: bool = False
    # Its verb is common in idle talk too ("I love that idea"), so the clause must also pass for lasting.
    loose: bool = False


class Language:
    def __init__(self, code: str) -> None:
        data = tomllib.loads(Path(__file__).with_name(f"{code}.toml").read_text(encoding="utf-8"))
        self.joiner: str = data["joiner"]
        self.speaker: str = data["speaker"]
        self.keys: dict[str, str] = data["keys"]
        self.sources: dict[str, str] = data["patterns"]
        self._compiled: dict[str, re.Pattern[str]] = {}
        self.rewrites = [(self._compile(old), new) for old, new in data["rewrites"]]
        self.questions = {key: self._compile(source) for key, source in data["questions"].items()}
        self.exclusions = [(self._compile(one), self._compile(other)) for one, other in data["exclusions"]]
        self.synonyms = [(self._compile(self._word(old)), new) for new, old in data["synonyms"].items()]
        self.clauses, self.predicates = (
            [Rule(**{**rule, "match": self._compile(rule["match"])}) for rule in data[group]]
            for group in ("clauses", "predicates")
        )

    def __getitem__(self, name: str) -> re.Pattern[str]:
        if name not in self._compiled:
            self._compiled[name] = self._compile(self.sources[name])
        return self._compiled[name]

    def plain(self, clause: str) -> str:
        """The clause as the rules expect it: contractions spelt out, emphasis dropped."""
        clause = straighten(clause[:MAX_CLAUSE])
        for pattern, replacement in self.rewrites:
            clause = pattern.sub(replacement, clause)
        return clause.strip(" .。!！")

    def list_relations(self, rule: Rule) -> list[str]:
        """The relation that a rule names, or those among the plain alternatives that it captures."""
        captured = _RELATIONS.search(rule.match.pattern)
        return captured[1].split("|") if captured else [rule.relation]

    def _word(self, source: str) -> str:
        return rf"\b(?:{source})\b" if self.joiner else source

    def _compile(self, source: str) -> re.Pattern[str]:
        return re.compile(self._expand(source), re.IGNORECASE | re.MULTILINE)

    def _expand(self, source: str) -> str:
        source = re.sub(r"\n *", "", source)
        return _REFERENCE.sub(lambda found: f"(?:{self._expand(self.sources[found[1]])})", source)


@cache
def load_language(code: str) -> Language:
    return Language(code)


def languages() -> tuple[Language, Language]:
    return load_language("en"), load_language("zh")


def language_of(text: str) -> Language:
    """Chinese borrows English words freely, so any Han decides, unless the grammar is plainly English."""
    return load_language("zh" if HAN.search(text) and not _ENGLISH_START.match(text) else "en")


def straighten(text: str) -> str:
    """Keeps every offset, so that a span found in the result is a span of the original."""
    return text.replace("’", "'").replace("\r", "\n").replace("\u3000", " ").replace("\xa0", " ")
