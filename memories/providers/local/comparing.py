"""Turns the local model's probabilities into verdicts. A sure update supersedes; a doubtful one asks the owner."""

import re
from collections.abc import Sequence

from memories.language.memory_keys import holds_one_value
from memories.language.terms import terms
from memories.language.text import fold
from memories.providers.base import Dated, Group, Verdict
from memories.providers.local.model import local_model

SURE_UPDATE = 0.85
SURE_REPEAT = 0.8
BOTH_TRUE = 0.4
# For an update and a conflict together.
DOUBT = 0.6
_FIGURE = re.compile(r"\d+(?:[.:]\d+)*|[a-z]+(?:[+#]+|-(?!\w))")


def compare_groups(groups: Sequence[Group]) -> list[list[Verdict]]:
    pairs = [
        (other, new) if other.said_at <= new.said_at else (new, other)
        for new, known in groups
        for other in known
    ]
    open_pairs = [pair for pair in pairs if not _stand_apart(*pair)]
    texts = [(older.statement.text, newer.statement.text) for older, newer in open_pairs]
    odds = dict(zip(open_pairs, local_model().compare(texts), strict=True)) if texts else {}
    verdicts = (_verdict(*pair, odds[pair]) if pair in odds else Verdict.UNRELATED for pair in pairs)
    return [[next(verdicts) for _ in known] for _, known in groups]


def _stand_apart(older: Dated, newer: Dated) -> bool:
    """The model sees no dates, so code rules out what they settle."""
    if older.said_at == newer.said_at:
        # What is said in one breath is meant to hold together.
        return not (older.statement.key == newer.statement.key and holds_one_value(older.statement.key))
    days = {_day_it_happened(each) for each in (older, newer)}
    return None not in days and len(days) == 2


def _day_it_happened(dated: Dated) -> object:
    at = dated.statement.occurred_at
    return at.date() if at and dated.statement.kind == "event" and at.date() <= dated.said_at.date() else None


def _verdict(older: Dated, newer: Dated, odds: dict[str, float]) -> Verdict:
    old, new = older.statement, newer.statement
    has_new_value = not set(terms(new.object)) <= set(terms(old.text))
    if has_new_value and holds_one_value(new.key) and (old.key, old.relation) == (new.key, new.relation):
        # "I live in York", then "I live in Leeds". The model only says whether both can be true.
        is_update = odds["unrelated"] < BOTH_TRUE and odds["update"] > odds["conflict"]
        return Verdict.UPDATE if is_update and older.said_at != newer.said_at else Verdict.CONFLICT
    if odds["repeat"] >= SURE_REPEAT:
        # A repeat discards the newer's words, and the model can overlook a value, a digit or a sign.
        before, after = (set(_FIGURE.findall(fold(each.text))) for each in (old, new))
        if after <= before:
            return Verdict.UNRELATED if has_new_value else Verdict.REPEAT
        return Verdict.CONFLICT if before - after else Verdict.UNRELATED
    if odds["update"] >= SURE_UPDATE and older.said_at != newer.said_at:
        return Verdict.UPDATE
    return Verdict.CONFLICT if odds["update"] + odds["conflict"] >= DOUBT else Verdict.UNRELATED
