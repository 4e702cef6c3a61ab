"""Pages through lists.

A cursor holds the last item's place and id, so no page repeats or skips when rows come and go.
"""

import base64
import struct
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Generic, TypeVar
from uuid import UUID

from django.db.models import DateTimeField, Model, Q, QuerySet
from django.utils.translation import gettext
from pydantic import BaseModel, Field

from memories.errors import Invalid

MAX_LIMIT = 200
_CURSOR = struct.Struct(">q16s")
_EPOCH, _TICK = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)

M = TypeVar("M", bound=Model)
Out = TypeVar("Out", bound=BaseModel)


class Paging(BaseModel):
    limit: int = Field(50, ge=1, le=MAX_LIMIT)
    cursor: str = Field("", description="The `next` of the page before.")


class Page(BaseModel, Generic[Out]):
    items: list[Out]
    next: str | None


def page(
    rows: QuerySet[M], paging: Paging, show: Callable[[list[M]], Sequence[Out]], order: str = "-created_at"
) -> Page[Out]:
    """`order` names a time or a number. `show` gets the whole page, to load what it needs at once."""
    field, descending = order.lstrip("-"), order.startswith("-")
    if paging.cursor:
        number, last = read_cursor(paging.cursor)
        place = _time(number) if isinstance(rows.model._meta.get_field(field), DateTimeField) else number
        past = "lt" if descending else "gt"
        rows = rows.filter(Q(**{f"{field}__{past}": place}) | Q(**{field: place, f"pk__{past}": last}))
    found = list(rows.order_by(order, "-pk" if descending else "pk")[: paging.limit + 1])
    shown = found[: paging.limit]
    cursor = write_cursor(getattr(shown[-1], field), shown[-1].pk) if len(found) > len(shown) else None
    return Page(items=list(show(shown)), next=cursor)


def each(schema: type[Out]) -> Callable[[Sequence[object]], list[Out]]:
    """Reads a schema straight from each row."""
    return lambda rows: [schema.model_validate(row) for row in rows]


def write_cursor(place: datetime | int, record_id: UUID) -> str:
    number = (place - _EPOCH) // _TICK if isinstance(place, datetime) else place
    return base64.urlsafe_b64encode(_CURSOR.pack(number, record_id.bytes)).decode()


def read_cursor(cursor: str) -> tuple[int, UUID]:
    try:
        number, record_id = _CURSOR.unpack(base64.b64decode(cursor, b"-_", validate=True))
    except (ValueError, struct.error):
        raise _bad_cursor() from None
    return number, UUID(bytes=record_id)


def _time(number: int) -> datetime:
    try:
        return _EPOCH + number * _TICK
    except OverflowError:
        raise _bad_cursor() from None


def _bad_cursor() -> Invalid:
    return Invalid(gettext("cursor must be the next value of an earlier page."))
