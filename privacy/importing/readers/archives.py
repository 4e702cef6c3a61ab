"""Finds the files in an upload: itself, or the members of a ZIP. Nothing is unpacked to disk."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from privacy.importing import limits
from privacy.importing.report import Unreadable

# Beside these, a ChatGPT or Claude archive holds account details, attachments and a copy in HTML.
_CHAT_EXPORT = re.compile(r"(?:^|/)conversations(?:[-_ ]?\(?\d+\)?)?\.json$", re.IGNORECASE)
_CLAUDE_MEMORIES = re.compile(r"(?:^|/)memories\.json$", re.IGNORECASE)
_READABLE = (".json", ".jsonl", ".csv", ".tsv", ".md", ".markdown", ".txt")
_HIDDEN = re.compile(r"(?:^|/)(?:__MACOSX/|\.[^./])")
# Python unpacks the other methods with no bound on memory.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


class Member(NamedTuple):
    open: Callable[[], IO[bytes]]
    suffix: str
    is_packed: bool


@contextmanager
def open_members(path: Path, suffix: str) -> Iterator[list[Member]]:
    with path.open("rb") as file:
        is_zip = file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
    if not is_zip:
        yield [Member(lambda: path.open("rb"), suffix, is_packed=False)]
        return
    try:
        with zipfile.ZipFile(path) as archive:
            chosen = _choose(archive.infolist())
            _check(chosen)
            yield [Member(partial(archive.open, info), _suffix(info), is_packed=True) for info in chosen]
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError):
        raise Unreadable("broken_archive") from None


def _choose(infos: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    if len(infos) > limits.MAX_MEMBERS:
        raise Unreadable("too_many_members")
    if any(info.filename in ("[Content_Types].xml", "mimetype") for info in infos):
        raise Unreadable("office")
    infos = sorted(
        (info for info in infos if not _HIDDEN.search(info.filename)), key=lambda info: info.filename
    )
    if chats := [info for info in infos if _CHAT_EXPORT.search(info.filename)]:
        return chats + [info for info in infos if _CLAUDE_MEMORIES.search(info.filename)]
    readable = [info for info in infos if _suffix(info) in _READABLE]
    inner = [info for info in infos if _suffix(info) == ".zip"]
    if not readable:
        raise Unreadable("nested_archive" if inner else "nothing")
    return readable + inner


def _check(infos: list[zipfile.ZipInfo]) -> None:
    """A member cannot unpack to more than the directory says: `zipfile` stops there."""
    unpacked, packed = sum(info.file_size for info in infos), sum(info.compress_size for info in infos)
    if unpacked > min(limits.MAX_UNPACKED, max(limits.MAX_RECORD, packed * limits.MAX_PACKING_RATIO)):
        raise Unreadable("unpacks_too_large")
    if any(not 0 <= info.header_offset <= limits.MAX_UPLOAD for info in infos):
        raise Unreadable("broken_archive")
    if any(info.flag_bits & 1 or info.compress_type not in _METHODS for info in infos):
        raise Unreadable("locked_archive")


def _suffix(info: zipfile.ZipInfo) -> str:
    return PurePosixPath(info.filename).suffix.lower()
