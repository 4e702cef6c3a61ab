"""Checks times, which are read in the vault's own zone."""

from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from django.utils.translation import gettext

from memories.errors import Invalid
from memories.models import Vault

# Leaves room for any zone's offset, and for "next year", inside what Python and Postgres can hold.
_EARLIEST, _LATEST = datetime(1900, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)


def checked_time(vault: Vault, moment: datetime, field: str) -> datetime:
    """A time with no offset is in the person's own zone."""
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=ZoneInfo(vault.time_zone))
    if not _EARLIEST + timedelta(days=1) < moment < _LATEST:
        raise Invalid(gettext("%s must be between the years 1900 and 9000.") % field)
    return moment.astimezone(UTC)


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})
