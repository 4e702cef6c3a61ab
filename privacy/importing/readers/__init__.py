"""Turns a file into records. Readers stream, judge a file by its content, and never touch the database."""

import re
from collections.abc import Iterator
from pathlib import Path

from privacy.importing.readers.archives import Member, open_members
from privacy.importing.readers.encodings import TextFile, detect_encoding
from privacy.importing.readers.json_files import read_json
from privacy.importing.readers.lists import read_list
from privacy.importing.readers.tables import find_layout, read_table
from privacy.importing.records import Record, Skip
from privacy.importing.report import Unreadable

_JSON_START = re.compile(r'\s*(?:```\w*\s*)?(?:\{\s*["}]|\[\s*(?:[{"]|\[\s*[\[{"]|\]\s*$))')
_NOT_TEXT_START = re.compile(r"\s*(?:<!doctype|<html|<\?xml|%PDF-|\{\\rtf)", re.IGNORECASE)


def read_upload(path: Path, suffix: str) -> Iterator[Record]:
    with open_members(path, suffix) as members:
        for member in members:
            yield from _read_member(member)


def _read_member(member: Member) -> Iterator[Record]:
    if member.suffix == ".zip" and member.is_packed:
        yield Skip(reason="inner_archive")
        return
    file = TextFile(member.open, detect_encoding(member.open))
    head = file.head()
    if _NOT_TEXT_START.match(head):
        raise Unreadable("not_text")
    if not head.strip():
        return
    if _JSON_START.match(head) or member.suffix in (".json", ".jsonl"):
        yield from read_json(file)
    elif layout := find_layout(head, is_named_table=member.suffix in (".csv", ".tsv")):
        yield from read_table(file, layout)
    else:
        yield from read_list(file)
