"""Reads CSV and its kin: any usual separator, title rows above the header, and headings in either language."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from privacy.exporting.spreadsheet import COLUMNS, FORMULA
from privacy.importing.readers.dates import DateReader
from privacy.importing.readers.encodings import TextFile
from privacy.importing.readers.entries import field_for, read_entry
from privacy.importing.records import Record, Skip
from privacy.importing.report import Unreadable

_SEPARATORS = ",;\t|，"
_TITLE_ROWS = 30


class Layout(NamedTuple):
    separator: str
    header_line: int
    headings: list[str]


def find_layout(head: str, *, is_named_table: bool) -> Layout | None:
    """A file that is not named as a table must have two known headings, or it is read as a list."""
    layouts = [
        Layout(separator, number, _split(line[:4000], separator))
        for number, line in enumerate(head.split("\n")[:_TITLE_ROWS], 1)
        for separator in _SEPARATORS
        if is_named_table or not re.match(r"\s*(?:[#*+>-]|\d+[.)])", line)
    ]
    best = max(layouts, key=lambda each: (_known_headings(each), sum(map(bool, each.headings))), default=None)
    if best and _known_headings(best) >= (1 if is_named_table else 2):
        return best
    if is_named_table:
        raise Unreadable("no_text_column")
    return None


def read_table(file: TextFile, layout: Layout) -> Iterator[Record]:
    date_columns = [heading for heading in layout.headings if field_for(heading).endswith("_at")]
    dates = DateReader(
        lambda: (row.get(name) for _, row in _rows(file, layout) if row for name in date_columns)
    )
    names = {re.sub(r"[\W_]", "", heading).lower(): heading for heading in layout.headings}
    is_ours = all(column.replace("_", "") in names for column in COLUMNS)
    for line, row in _rows(file, layout):
        if row is None:
            yield Skip(reason="invalid", place=line)
        else:
            yield read_entry(row, line, dates, space=row.get(names["space"], "") if is_ours else "")


def _rows(file: TextFile, layout: Layout) -> Iterator[tuple[int, dict[str, str] | None]]:
    """Returns None for a row with more cells than headings, whose text was probably split at a separator."""
    # With one column there is nothing to separate, and people leave commas unquoted.
    separator = layout.separator if len(layout.headings) > 1 else "\x1f"
    lines = (line.replace("\u00a0", " ") for line in islice(file.lines(), layout.header_line, None))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = layout.header_line + 1
    try:
        for cells in reader:
            cells = [_unguard(cell.strip()) for cell in cells]
            if any("\n" in cell for cell in cells) and len(cells) < len(layout.headings):
                raise csv.Error  # an open quotation mark has swallowed the rows after it
            if any(cells[len(layout.headings) :]):
                yield line, None
            elif _is_data(cells, layout):
                yield line, dict(zip(layout.headings, cells, strict=False))
            line = layout.header_line + reader.line_num + 1
    except csv.Error:
        raise Unreadable("broken_csv", line) from None


def _is_data(cells: list[str], layout: Layout) -> bool:
    """Returns False for an empty row, a repeated header and the rule under a Markdown table's header."""
    filled = [cell for cell in cells if cell.strip("-:=` ")]
    return bool(filled) and cells != layout.headings and [field_for(cell) for cell in filled] != ["text"]


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell, 1) else cell


def _split(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _known_headings(layout: Layout) -> int:
    fields = set(map(field_for, layout.headings)) - {""}
    # A row of data may hold a word such as "fact", but a header holds no date.
    is_header = "text" in fields and not any(re.match(r"\d+[-/.年]\d", cell) for cell in layout.headings)
    return len(fields) if is_header else 0
