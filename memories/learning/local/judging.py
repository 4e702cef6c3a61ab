"""How a newer statement stands to an older one.

An update retires the older, and a repeat discards the newer's words, so both are given only when nothing
else would be lost. A clash that is less clear is a conflict, which the owner settles.
"""

from enum import StrEnum
from itertools import product

from memories.language.statements import USER, Statement
from memories.learning.local.claims import Claim, boil_down, list_claims
from memories.learning.local.keys import holds_one_value
from memories.learning.local.language import language_of


class Verdict(StrEnum):
    REPEAT = "repeat"
    UPDATE = "update"
    CONFLICT = "conflict"
    UNRELATED = "unrelated"


def judge(older: Statement, newer: Statement, similarity: float | None) -> Verdict:
    if _happened_apart(older, newer):
        return Verdict.UNRELATED
    old, new = list_claims(older.text), list_claims(newer.text)
    same_key = older.key == newer.key
    if _say_the_same(older, newer, old, new):
        return Verdict.REPEAT if same_key or not (older.key and newer.key) else Verdict.UNRELATED
    if same_key and holds_one_value(older.key) and (older.subject or USER) == (newer.subject or USER):
        return _judge_values(older, newer, old, new)
    verdicts = {_judge_claims(before, after) for before, after in product(old, new)}
    # A passing state ends, and the older fact is true again; an older text of several claims keeps the rest.
    if Verdict.UPDATE in verdicts and len(old) == 1 and not newer.expires_at:
        return Verdict.UPDATE
    if verdicts & {Verdict.UPDATE, Verdict.CONFLICT} and not newer.expires_at:
        return Verdict.CONFLICT
    return Verdict.UNRELATED


def can_clash(older: Statement, newer: Statement) -> bool:
    """Two events can both have happened, and a passing state disputes nothing that lasts."""
    return not older.kind == newer.kind == "event" and not (newer.expires_at and not older.expires_at)


def _happened_apart(older: Statement, newer: Statement) -> bool:
    return older.kind == newer.kind == "event" and older.occurred_at != newer.occurred_at


def _say_the_same(older: Statement, newer: Statement, old: list[Claim], new: list[Claim]) -> bool:
    if older.text.casefold().split() == newer.text.casefold().split():
        return True
    return bool(old) and [_gist(claim) for claim in old] == [_gist(claim) for claim in new]


def _gist(claim: Claim) -> tuple[tuple[str, ...], bool, bool]:
    return claim.words, claim.denied, claim.hedged


def _judge_values(older: Statement, newer: Statement, old: list[Claim], new: list[Claim]) -> Verdict:
    """Both fill the same one-valued key."""
    before, after = (boil_down(each.object, language_of(each.object)) for each in (older, newer))
    if not before or before != after or [claim.denied for claim in old] != [claim.denied for claim in new]:
        return Verdict.UPDATE
    if len(new) == 1 and list(new[0].words[-len(after) :]) == after:
        return Verdict.REPEAT
    # The same value with more said. It replaces the older unless that has details of its own.
    bare = len(old) == 1 and list(old[0].words[-len(before) :]) == before
    if older.key.startswith("style."):
        return Verdict.REPEAT
    return Verdict.UPDATE if bare else Verdict.UNRELATED


def _judge_claims(old: Claim, new: Claim) -> Verdict:
    if (
        old.hedged
        or new.hedged
        or old.language is not new.language
        or min(len(old.words), len(new.words)) < 2
    ):
        return Verdict.UNRELATED
    if old.denied != new.denied:
        return _judge_denial(old, new)
    if _changes_number(old, new):
        return Verdict.CONFLICT if _may_be_another(old) and not new.changed else Verdict.UPDATE
    return _judge_attribute(old, new)


def _judge_denial(old: Claim, new: Claim) -> Verdict:
    denial, assertion = (old, new) if old.denied else (new, old)
    if denial.words == assertion.words:
        return Verdict.UPDATE
    # "I don't drink coffee" denies "I drink black coffee"; "I don't drink coffee at night" denies less.
    remaining = iter(assertion.words)
    if _subject(old) == _subject(new) and all(word in remaining for word in denial.words):
        return Verdict.UPDATE if new.denied and new.changed else Verdict.CONFLICT
    return Verdict.UNRELATED


def _changes_number(old: Claim, new: Claim) -> bool:
    if len(old.words) != len(new.words) or old.language["past"].search(old.plain):
        return False
    changes = [pair for pair in zip(old.words, new.words, strict=True) if pair[0] != pair[1]]
    if len(changes) != 1 or not all(word[0].isdigit() for word in changes[0]):
        return False
    spelt = old.plain
    for pattern, word in old.language.synonyms:
        spelt = pattern.sub(word, spelt)
    return bool(old.language["measures"].search(spelt.partition(changes[0][0])[0]))


def _judge_attribute(old: Claim, new: Claim) -> Verdict:
    """Two homes for "my sister" may be two sisters, unless the newer says that she moved."""
    before, after = old.reading, new.reading
    if not (before and after and before.single and after.single):
        return Verdict.UNRELATED
    if (_subject(old), before.relation) != (_subject(new), after.relation):
        return Verdict.UNRELATED
    values = before.object.casefold(), after.object.casefold()
    if values[0] in values[1] or values[1] in values[0]:
        return Verdict.UNRELATED
    if before.attribute != after.attribute:
        # A city may lie in the country, so only a move raises the question.
        return Verdict.CONFLICT if new.language["moves"].search(new.plain) else Verdict.UNRELATED
    return Verdict.UPDATE if new.changed else Verdict.CONFLICT


def _may_be_another(claim: Claim) -> bool:
    subject = _subject(claim)
    return bool(
        claim.language["kin"].fullmatch(subject) and not claim.language["only_kin"].fullmatch(subject)
    )


def _subject(claim: Claim) -> str:
    return claim.reading.subject.casefold() if claim.reading else claim.words[0]
