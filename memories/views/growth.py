"""Computes the overview's counts and its chart, from one pass over the memories."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate

from django.contrib.postgres.fields import ArrayField
from django.db.models import Count, DateTimeField, Func, IntegerField, Value

from memories.vaults.access import Access
from memories.views.forms import end_of

_BARS = 30
_SHORTEST_DAYS = 14


@dataclass(frozen=True)
class Bar:
    day: date
    total: int
    # In per cent of the plot, as text: a template would localise a number's decimal point.
    x: str
    y: str
    width: str
    height: str


@dataclass(frozen=True)
class Growth:
    kinds: Counter[str]
    bars: list[Bar]
    ceiling: int

    @property
    def total(self) -> int:
        return self.kinds.total()

    @property
    def half(self) -> int:
        return self.ceiling // 2


def measure_growth(access: Access) -> Growth:
    """Each bar is how many of the current memories had been said by the end of its day."""
    memories = access.own_memories().active()
    first = memories.order_by("stated_at").values_list("stated_at", flat=True).first()
    if first is None:
        return Growth(Counter(), [], 0)
    days = _choose_days(access.local_time(first).date(), access.local_time().date())
    edges = Value([end_of(access, day) for day in days[:-1]], ArrayField(DateTimeField()))
    place = Func("stated_at", edges, function="width_bucket", output_field=IntegerField())
    kinds, added = Counter[str](), [0] * len(days)
    for kind, bar, count in (
        memories.annotate(bar=place).values_list("kind", "bar").annotate(count=Count("*"))
    ):
        kinds[kind] += count
        added[bar] += count
    ceiling = _round_up(kinds.total())
    totals = enumerate(zip(days, accumulate(added), strict=True))
    return Growth(kinds, [_draw(n, len(days), day, total, ceiling) for n, (day, total) in totals], ceiling)


def _choose_days(first: date, today: date) -> list[date]:
    span = max((today - first).days + 1, _SHORTEST_DAYS)
    step = math.ceil(span / _BARS)
    return [today - timedelta(days=back) for back in reversed(range(0, span, step))]


def _round_up(total: int) -> int:
    """Rounds to an even number that reads well on an axis."""
    unit: int = max(10 ** len(str(total)) // 50, 2)
    return max(math.ceil(total / unit), 1) * unit


def _draw(place: int, places: int, day: date, total: int, ceiling: int) -> Bar:
    slot, height = 100 / places, 100 * total / ceiling
    box = ((place + 0.12) * slot, 100 - height, 0.76 * slot, height)
    return Bar(day, total, *(f"{value:.2f}" for value in box))
