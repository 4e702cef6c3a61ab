"""Keeps an import's counts. They are saved with the batch that they describe."""

from collections.abc import Iterable

from privacy.models import Import

_MAX_PLACES = 10


def count_skipped(record: Import, reason: str, place: int, count: int = 1) -> None:
    if not count:
        return
    record.skipped += count
    entry = record.reasons.setdefault(reason, {"count": 0, "places": []})
    entry["count"] += count
    if place and place not in entry["places"] and len(entry["places"]) < _MAX_PLACES:
        entry["places"].append(place)


def count_masked(record: Import, types: Iterable[str]) -> None:
    for type in types:
        record.masked[type] = record.masked.get(type, 0) + 1
