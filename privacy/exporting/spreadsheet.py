"""Writes memories as CSV. The byte-order mark makes Excel read UTF-8; an apostrophe disarms a formula."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from memories.models import Memory
from memories.vaults.access import Access
from privacy.exporting.paging import walk

COLUMNS = (
    *("text", "kind", "key", "status", "scope", "space", "origin", "speaker", "confidence", "pinned"),
    *("stated_at", "occurred_at", "expires_at", "metadata", "quotes", "id"),
)
# Apostrophes that the text began with are counted in, so that an import can take off exactly the one added.
FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]|'*[\t\r\n]")


def write_csv(access: Access) -> Iterator[str]:
    yield "\ufeff" + csv_row(COLUMNS)
    for memory in walk(access.own_memories().select_related("space").prefetch_related("sources")):
        cells = _cells(access, memory)
        yield csv_row(cells[column] if column in cells else getattr(memory, column) for column in COLUMNS)


def _cells(access: Access, memory: Memory) -> dict[str, str]:
    """Returns the columns that are not simply the memory's field of that name."""
    own = access.sees_sources(memory)
    return {
        "space": memory.space.name if own else "",
        "quotes": "\n".join(source.quote for source in memory.sources.all()) if own else "",
        "pinned": "true" if memory.pinned else "false",
        "metadata": json.dumps(memory.metadata, ensure_ascii=False) if memory.metadata else "",
    }


def csv_row(values: Iterable[object]) -> str:
    line = io.StringIO()
    # All quoted: where Excel splits on semicolons, a bare ";=1+1" would start a cell of its own.
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(map(_cell, values))
    return line.getvalue()


def _cell(value: object) -> str:
    text = value.isoformat() if isinstance(value, datetime) else "" if value is None else str(value)
    return "'" + text if FORMULA.match(text) else text
