"""Proper names, and what kind of thing each names. A missed name costs less than a false one."""

from dataclasses import dataclass
from functools import cache

from memories.language.statements import ALIAS, USER
from memories.learning.local.language import language_of, languages, straighten

# In order of trust: a name keeps the first kind that claims it.
KINDS = ("organisation", "project", "thing", "place", "person")
MAX_NAME = 60


@dataclass(frozen=True)
class Name:
    text: str
    kind: str


def find_names(text: str) -> list[Name]:
    line = straighten(text)
    taken = bytearray(len(text))
    found: dict[str, tuple[int, Name]] = {}
    for kind in KINDS:
        for language in languages():
            for match in language[f"{kind}_name"].finditer(line):
                start, end = match.span(match.lastindex or 0)
                name = line[start:end].removesuffix("'s")
                if len(name) <= MAX_NAME and not any(taken[start:end]):
                    taken[start:end] = b"\1" * (end - start)
                    found.setdefault(name.casefold(), (start, Name(text[start : start + len(name)], kind)))
    return [name for _, name in sorted(found.values(), key=lambda pair: pair[0])]


def name_kind(name: str, relation: str, is_subject: bool) -> str | None:
    name = straighten(name).strip()
    if not name or name == USER or len(name) > MAX_NAME or name.startswith("["):
        return None
    language = language_of(name)
    relation = relation.replace("_", " ").lower()
    expected = _list_ends().get(relation, ("", ""))[0 if is_subject else 1]
    for pattern, kind in (("place", "place"), ("tool", "thing"), ("is_project", "project")):
        if language[pattern].fullmatch(name):
            return kind
    if language["kin"].fullmatch(name):
        return "person" if is_subject else None
    if not is_subject and any(each["kin"].fullmatch(relation) for each in languages()):
        return "person"
    if language["common_noun"].match(name):
        return None
    if language["is_name"].match(name):
        if language.joiner:
            return expected or ("person" if is_subject or relation == ALIAS else "thing")
        return expected or ("person" if is_subject or relation == ALIAS else None)
    # Chinese has no capitals, and chat often drops them: there the relation alone must vouch for a name.
    return expected if expected and len(name.split()) <= 3 and not name[0].isdigit() else None


@cache
def _list_ends() -> dict[str, tuple[str, str]]:
    """The kinds that the rules expect at each end of a relation."""
    ends = {}
    for language in languages():
        for rule in language.clauses + language.predicates:
            for relation in language.list_relations(rule):
                ends[relation] = (rule.subject, rule.object)
    return ends
