"""Reads dates as programs and spreadsheets write them. One that could mean two days is never guessed."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, timezone
from functools import cached_property
from typing import Any

from dateutil import parser

from privacy.importing.report import Unreadable

_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(?:\d{4}|\d\d)(?!\d)")
_CHINESE = re.compile(r"(\d{4}) ?年 ?(\d{1,2}) ?月 ?(\d{1,2}) ?[日号]?")
_CHINESE_HALF_DAY = re.compile(r"(上午|下午) ?([\d:]+)")
_BLANKS = ("", "-", "null", "none", "nan", "nat", "n/a", "na", "#n/a")
_EXCEL_DAY_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001


class BadDate(ValueError):
    pass


class DateReader:
    """`all_dates` is called only if a date such as 03/04/2024 needs the rest of the file to settle it."""

    def __init__(self, all_dates: Callable[[], Iterable[Any]] = tuple) -> None:
        self.all_dates = all_dates

    def read(self, value: Any, place: int) -> datetime | None:
        """With no offset the result is naive, and is taken to be in the vault's zone when stored."""
        text = unicodedata.normalize("NFKC", str(value)).strip().lstrip("'")
        if text.lower() in _BLANKS:
            return None
        try:
            moment = self._parse(text[:80], place)
            moment = moment.astimezone(UTC) if moment.tzinfo else moment
        except (ValueError, OverflowError, OSError):
            raise BadDate from None
        if not 1900 < moment.year < 9000:
            raise BadDate
        return moment

    def read_leniently(self, value: Any, place: int) -> datetime | None:
        """Forgives a bad date, since a message is worth keeping without its time."""
        try:
            return self.read(value or None, place)
        except BadDate:
            return None

    def _parse(self, text: str, place: int) -> datetime:
        if _NUMBER.fullmatch(text) and not re.fullmatch(r"(?:19|20)\d{6}(?:\d{6})?", text):
            return _from_number(float(text.replace(",", ".")))
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            text = _CHINESE.sub(r"\1-\2-\3 ", text)
        text = _CHINESE_HALF_DAY.sub(lambda found: found[2] + (" AM" if found[1] == "上午" else " PM"), text)
        # dateutil reads GMT+8 as POSIX does, eight hours behind.
        text = re.sub(r"(?:GMT|UTC)(?=[+-])| \([^()]*\)$", "", text)
        day_first = self._is_day_first(text, place)
        # Whatever the text leaves out is filled in from the default, so two defaults show a gap.
        defaults = (datetime(2001, 1, 1), datetime(2002, 3, 1))  # noqa: DTZ001
        one, other = (
            parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone) for default in defaults
        )
        if one != other:
            raise ValueError
        return one

    def _is_day_first(self, text: str, place: int) -> bool:
        found = _DAY_AND_MONTH.match(text)
        if not found:
            return False
        first, second = int(found[1]), int(found[3])
        if found[2] == "." or first == second or max(first, second) > 12:
            return found[2] == "." or first > 12
        if len(self._orders) != 1:
            raise Unreadable("ambiguous_date", place)
        return "day" in self._orders

    @cached_property
    def _orders(self) -> set[str]:
        matches = filter(None, (_DAY_AND_MONTH.match(str(value).strip()) for value in self.all_dates()))
        return {"day" if int(m[1]) > 12 else "month" for m in matches if max(int(m[1]), int(m[3])) > 12}


def _zone(name: str | None, offset: int | None) -> timezone | None:
    if name and offset is None:
        raise ValueError  # CST is both Chicago and Shanghai
    return None if offset is None else timezone(timedelta(seconds=offset))


def _from_number(number: float) -> datetime:
    if 10_000 < number < 100_000:
        return _EXCEL_DAY_ZERO + timedelta(seconds=round(number * 86_400))
    if number < 100_000_000:
        raise ValueError
    for per_second in (1, 1000, 1_000_000):
        if number < 1e11 * per_second:
            return datetime.fromtimestamp(number / per_second, UTC)
    raise ValueError
