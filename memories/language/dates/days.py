"""Defines calendar arithmetic that both languages share."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

Days = tuple[date, date]  # The first day, and the day after the last.
Rule = tuple[str, Callable[..., Days]]  # A pattern, and what turns today and its groups into days.

_STEPS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "weekend": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "year": relativedelta(years=1),
}


def span(first: date, **length: int) -> Days:
    return first, first + relativedelta(days=length.get("days", 0), months=length.get("months", 0))


@dataclass(frozen=True)
class Today:
    day: date
    ahead: bool

    def unit(self, unit: str, offset: int) -> Days:
        """Returns the calendar day, week, weekend, month or year that is `offset` of them from this one."""
        day = self.day + _STEPS[unit] * offset
        monday = day - timedelta(day.weekday())
        return {
            "day": span(day, days=1),
            "week": span(monday, days=7),
            "weekend": span(monday + timedelta(5), days=2),
            "month": span(day.replace(day=1), months=1),
            "year": span(date(day.year, 1, 1), months=12),
        }[unit]

    def away(self, unit: str, count: int) -> Days:
        """Two weeks ago is a day, where two months ago is a month."""
        return self.unit("day", 7 * count) if unit == "week" else self.unit(unit, count)

    def stretch(self, unit: str, count: int) -> Days:
        """Returns the past or the next `count` units, today included."""
        other = self.day + _STEPS[unit] * count
        return min(self.day, other), max(self.day, other) + timedelta(1)

    def weekday_of_week(self, weekday: int, offset: int) -> Days:
        return span(self.unit("week", offset)[0] + timedelta(weekday), days=1)

    def weekday(self, weekday: int, direction: int = 0) -> Days:
        return self._nearest(lambda offset: self.weekday_of_week(weekday, offset), direction)

    def weekend(self) -> Days:
        return self._nearest(lambda offset: self.unit("weekend", offset), 0)

    def yearly(self, month: int, day: int | None, year: int | None, direction: int = 0) -> Days:
        """Returns a day, or with no day a month."""
        length = {"months": 1} if day is None else {"days": 1}
        return self._each_year(month, 1 if day is None else day, length, year, direction)

    def season(self, number: int, year: int | None, direction: int = 0) -> Days:
        """Returns spring is 0. Seasons are those of the northern hemisphere."""
        return self._each_year(3 + 3 * number, 1, {"months": 3}, year, direction)

    def _each_year(self, month: int, day: int, length: dict[str, int], year: int | None, to: int) -> Days:
        if year is not None:
            return span(date(year, month, day), **length)
        return self._nearest(lambda offset: span(date(self.day.year + offset, month, day), **length), to)

    def _nearest(self, occurrence: Callable[[int], Days], direction: int) -> Days:
        """Returns the last (-1) or next (1) occurrence. With no direction, one that holds today counts too."""
        step = direction or (1 if self.ahead else -1)
        for offset in range(-step, 9 * step, step):  # Leap days can be eight years apart.
            try:
                first, after = occurrence(offset)
            except ValueError:
                continue
            beyond = first > self.day if step > 0 else after <= self.day
            if beyond or (not direction and first <= self.day < after):
                return first, after
        raise ValueError("no such day")
