"""Reads one clause: whom it is about, and the key and triple that a rule finds in it."""

import re
from dataclasses import dataclass, replace

from memories.language.statements import ALIAS, USER
from memories.learning.local.keys import KEYS, holds_one_value
from memories.learning.local.language import Language, Rule

MAX_PART = 80
_ARTICLE = re.compile(r"^(?:the|our|an?) ", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    subject: str
    # What is said of the subject. Empty when a rule took the clause whole.
    predicate: str = ""
    relation: str = ""
    object: str = ""
    # What the rule found out, such as home.city. It becomes the key only where the subject is unmistakable.
    attribute: str = ""
    key: str = ""
    kind: str = "fact"
    # A rule that seldom errs recognised the clause.
    certain: bool = False
    single: bool = False
    # The user is only mentioned along the way.
    indirect: bool = False


def read_clause(words: str, language: Language) -> Reading | None:
    plain = language.plain(words)
    reading = _read_whole(plain, language) or _read_by_subject(plain, language)
    if reading and holds_one_value(reading.key) and language["adds"].search(words):
        # "I'm also a teacher" must not replace the first job.
        return replace(reading, key="", attribute="", single=False)
    return reading


def _read_whole(plain: str, language: Language) -> Reading | None:
    for rule in language.clauses:
        if found := rule.match.match(plain):
            reading = _apply(rule, found, _tidy(found.groupdict().get("subject") or USER), "")
            if reading.relation == ALIAS and _is_kin(reading.subject, language):
                # "Sister" is no name, and a second sister must not become the same person.
                return replace(reading, relation=language.sources["is_named"])
            return replace(reading, key=rule.key)
    return None


def _read_by_subject(plain: str, language: Language) -> Reading | None:
    if found := language["my_kin"].match(plain):
        return _read_kin(found, language)
    if found := language["my_thing"].match(plain):
        return _read_thing(found["subject"], found["rest"], language)
    if found := language["me"].match(plain):
        reading = _read_predicate(USER, found["rest"], language.predicates)
        return replace(reading, key=reading.attribute)
    if found := language["named"].match(plain):
        rules = [rule for rule in language.predicates if rule.named]
        reading = _read_predicate(found["subject"], found["rest"], rules)
        if reading.certain:
            return reading
    if found := language["me_within"].match(plain):
        return Reading(USER, found["rest"] or plain, indirect=True)
    return None


def _read_kin(found: re.Match[str], language: Language) -> Reading:
    role = found["subject"].lower()
    reading = _read_predicate(found["name"] or role, found["rest"], language.predicates)
    if language["only_kin"].fullmatch(role) and KEYS.get(reading.attribute):
        return replace(reading, key=f"{role}.{reading.attribute}")
    return reading if reading.relation else _read_thing(role, found["rest"], language)


def _read_thing(thing: str, predicate: str, language: Language) -> Reading:
    """A locker has one number, but "my car is red" and "my car is old" can both be true."""
    found = language["generic_value"].match(predicate)
    if not found:
        return Reading(thing, predicate)
    value = _tidy(found["object"])
    reading = Reading(thing, predicate, language.sources["is"], value)
    if not (language["generic_key"].match(thing) or language["identifier"].match(value)):
        return reading
    if language["one_of_several"].match(thing):
        return replace(reading, certain=True)
    key = language.keys.get(thing.lower()) or re.sub(r"\W+", ".", thing.lower().replace("'s", "")).strip(".")
    kind = "preference" if language["favourite"].match(thing) else "fact"
    return Reading(USER, predicate, thing, value, key, key[:MAX_PART], kind, certain=True)


def _read_predicate(subject: str, predicate: str, rules: list[Rule]) -> Reading:
    for rule in rules:
        if found := rule.match.match(predicate):
            return _apply(rule, found, subject, predicate)
    return Reading(subject, predicate)


def _apply(rule: Rule, found: re.Match[str], subject: str, predicate: str) -> Reading:
    parts = found.groupdict()
    relation = rule.relation or parts["relation"].lower()
    value = _tidy(parts["object"] or "")
    return Reading(
        subject,
        predicate,
        relation,
        value,
        rule.key,
        kind=rule.kind,
        certain=not rule.loose,
        single=rule.single or KEYS.get(rule.key, False),
    )


def _is_kin(subject: str, language: Language) -> bool:
    return bool(language["kin"].fullmatch(subject) or language["animal"].fullmatch(subject))


def _tidy(part: str) -> str:
    return _ARTICLE.sub("", part.strip(' ,"“”'))[:MAX_PART]
