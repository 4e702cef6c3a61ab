"""The audit's closer look, for pairs that the quick judge passed. It finds conflicts, and never an update.

The entailment model takes "I like tea" and "I like coffee" for a contradiction. So short, plain statements
are left to the rules, and the model hears only of looser wording that already gives cause for suspicion.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import product

from memories.language.statements import Statement
from memories.learning.local import entailment
from memories.learning.local.claims import Claim, boil_down, list_claims
from memories.learning.local.judging import Verdict, can_clash, judge
from memories.learning.local.language import load_language

# The most words in a claim that the rules are trusted to have understood.
TERSE = 7
MIN_SIMILARITY = 0.3
# The model's score must pass SURE by itself, but only PLAUSIBLE where the rules see opposite sides.
SURE, PLAUSIBLE = 0.85, 0.1

Score = Callable[[str, str], float]


def judge_closely(pairs: list[tuple[Statement, Statement, float | None]]) -> list[Verdict]:
    load_model = cache(entailment.Entailment)

    def score(premise: str, hypothesis: str) -> float:
        return load_model().contradiction(premise, hypothesis) if entailment.is_installed() else 0.0

    return [_judge_pair(older, newer, similarity, score) for older, newer, similarity in pairs]


def _judge_pair(older: Statement, newer: Statement, similarity: float | None, score: Score) -> Verdict:
    verdict = judge(older, newer, similarity)
    if verdict != Verdict.UNRELATED or not can_clash(older, newer):
        return verdict
    old, new = _list_assertions(older.text), _list_assertions(newer.text)
    opposed = list(_find_opposed(old, new))
    if any(_plainly_denies(*pair) for pair in opposed) or any(_exclude(*pair) for pair in product(old, new)):
        return Verdict.CONFLICT
    if not (old and new) or any(claim.language is not load_language("en") for claim in old + new):
        return verdict
    both_ways = (score(*texts) for texts in ((_join(old), _join(new)), (_join(new), _join(old))))
    if any(not (_is_terse(against) and _is_terse(other)) for against, other in opposed):
        clash = any(each > PLAUSIBLE for each in both_ways)
    elif (similarity or 0) < MIN_SIMILARITY or all(map(_is_terse, old + new)) or _subjects_differ(old, new):
        clash = False
    elif any(map(_is_against, old + new)):
        clash = next(both_ways) > SURE
    else:
        clash = len(old + new) > 2 and all(each > SURE for each in both_ways)
    return Verdict.CONFLICT if clash else verdict


def _list_assertions(text: str) -> list[Claim]:
    claims = list_claims(text)
    return [claim for claim in claims if not claim.asks and not claim.language["shrug"].search(claim.plain)]


def _find_opposed(old: list[Claim], new: list[Claim]) -> Iterator[tuple[Claim, Claim]]:
    """Pairs of a claim against something and a claim for it, in that order."""
    for pair in product(old, new):
        against, other = sorted(pair, key=_is_against, reverse=True)
        if _is_against(against) == _is_against(other) or not against.topic & other.topic:
            continue
        limit = against.language["limit"].search(against.plain)
        narrowing = set(boil_down(limit[0], against.language)) & against.topic if limit else set()
        if narrowing <= other.topic and not _subjects_differ([against], [other]):
            yield against, other


def _plainly_denies(against: Claim, other: Claim) -> bool:
    """All that is denied is asserted. A dislike denies only a liking, and a lack only a having."""
    if against.hedged or other.hedged or not against.topic <= other.topic:
        return False
    for stance in ("fond", "owning"):
        if _shows(against, stance):
            return _shows(other, stance)
    return against.denied or _shows(other, "fond")


def _exclude(one: Claim, other: Claim) -> bool:
    return not (one.hedged or other.hedged) and any(
        first.search(left.plain) and second.search(right.plain) and not right.denied
        for first, second in one.language.exclusions
        for left, right in ((one, other), (other, one))
    )


def _is_against(claim: Claim) -> bool:
    return claim.denied != _shows(claim, "averse")


def _is_terse(claim: Claim) -> bool:
    return claim.reading is not None and len(claim.words) <= TERSE


def _subjects_differ(old: list[Claim], new: list[Claim]) -> bool:
    first, second = (
        {claim.reading.subject.casefold() for claim in claims if claim.reading} for claims in (old, new)
    )
    return bool(first and second) and first.isdisjoint(second)


def _shows(claim: Claim, stance: str) -> bool:
    return bool(claim.language[stance].search(" ".join(claim.words)))


def _join(claims: list[Claim]) -> str:
    return " ".join(f"{claim.plain}." for claim in claims)
