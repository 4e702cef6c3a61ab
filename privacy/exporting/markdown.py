"""Writes MEMORY.md: the profile, each space's current memories, and the journal."""

import re
from collections.abc import Iterator
from datetime import datetime

from django.utils.translation import gettext

from memories.language.text import one_line
from memories.models import Memory, Space
from memories.recall.profile import load_profile
from memories.vaults.access import Access
from privacy.exporting.paging import walk

# Invisible when rendered. They tell an import what a heading is, in whichever language it was written.
PROFILE, JOURNAL, SPACE, DEFAULT_SPACE = (
    f"<!-- memoryhub:{name} -->" for name in ("profile", "journal", "space", "default-space")
)
_MARKUP = re.compile(r"[\\`*\[\]<>~]|&(?=#?\w+;)|(?<!\w)_|_(?!\w)")


def write_markdown(access: Access) -> Iterator[str]:
    memories = access.own_memories().active()
    yield f"# {gettext('Memory')}\n\n## {gettext('Profile')} {PROFILE}\n\n"
    profile = {
        each.id: each for space in walk(access.spaces()) for each in load_profile(access.within(space))
    }
    yield from (_line(access, memory.stated_at, memory.text) for memory in profile.values())
    for space in walk(access.spaces()):
        yield f"\n## {_escape(space.label)} {DEFAULT_SPACE if space.name == Space.DEFAULT else SPACE}\n"
        for kind in Memory.Kind:
            for number, memory in enumerate(walk(memories.filter(space=space, kind=kind), "stated_at")):
                yield "" if number else f"\n### {kind.label}\n\n"
                yield _line(access, memory.stated_at, memory.text)
    if access.is_confined:
        yield f"\n## {gettext('Shared by other spaces')} {PROFILE}\n\n"
        shared = memories.exclude(space=access.space)
        yield from (_line(access, memory.stated_at, memory.text) for memory in walk(shared, "stated_at"))
    yield f"\n## {gettext('Journal')} {JOURNAL}\n\n"
    yield from (_line(access, note.created_at, note.text) for note in walk(access.notes()))


def _line(access: Access, moment: datetime, text: str) -> str:
    return f"- [{access.local_time(moment).date()}] {_escape(text)}\n"


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))
