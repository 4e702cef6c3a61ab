"""When a statement happened, and when a passing state ends."""

from dataclasses import replace
from datetime import datetime, timedelta

from memories.language.dates import find_period
from memories.language.statements import Statement
from memories.learning.local.keys import holds_one_value
from memories.learning.local.language import Language

# How long a cold or a trip is taken to last when the user names no end.
PASSING = timedelta(days=7)
DAY = timedelta(days=1)


def place_in_time(statement: Statement, language: Language, said_at: datetime) -> Statement:
    plain = language.plain(statement.text)
    if language["habit"].search(plain) or statement.key.startswith("style."):
        return statement
    past = bool(language["past"].search(plain)) and not language["ahead"].search(plain)
    period = find_period(plain, said_at, ahead=not past)
    if not past and language["passing"].search(plain):
        if period and period.end > said_at:
            # Without its key, "I'm working at Acme this week" replaces nothing.
            return replace(statement, kind="event", key="", occurred_at=period.start, expires_at=period.end)
        if not period and language["brief"].search(plain):
            return replace(statement, key="", expires_at=said_at + PASSING)
    if not period:
        return statement
    # Noon stands for a whole day, so that the date reads the same in nearly every time zone.
    moment = period.start + DAY / 2 if period.end - period.start == DAY else period.start
    if (
        period.start > said_at
        and holds_one_value(statement.key)
        and statement.key.startswith(("home", "work"))
    ):
        return replace(statement, kind="event", key="", relation="", object="", occurred_at=moment)
    lasting = statement.key or statement.kind != "fact"
    return replace(statement, kind=statement.kind if lasting else "event", occurred_at=moment)
