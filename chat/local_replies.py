"""Replies with no chat model. They say what was noted or quote what was recalled, and never pose as a model."""

import re
from collections.abc import Iterable

from django.utils import translation
from django.utils.translation import gettext

from chat.commands import Offer
from memories.access import Access, Permission
from memories.language.statements import USER
from memories.language.text import is_chinese, one_line
from memories.learning import local
from memories.models import Memory, Message
from memories.recall.context import Context
from memories.recall.profile import load_profile
from memories.recall.prompt import Line
from memories.recall.sections import Section
from memories.redaction import mask

_MAX_QUOTES = 6
_MAX_KNOWN = 20
_MARKDOWN = re.compile(r"([\\`*_\[\]<>&~|])")


def local_reply(access: Access, question: Message, context: Context) -> tuple[str, list[Line]]:
    """The reply, and the records that it quotes."""
    with translation.override(_language(question)):
        if question.off_record:
            return gettext(
                "Memory is off for this message, and no chat model is connected, so I have nothing to add."
            ), []
        text = mask(question.content, access.vault.allowed_types).text
        noted = local.extract_statements(text, access.local_time(question.created_at))
        if noted and Permission.WRITE in access.permissions:
            said = _listed(gettext("Noted:"), (statement.text for statement in noted))
            quotes = _find_answer(access, text, context) if local.is_question(text) else []
            return "\n\n".join([said, _answer(access, quotes)] if quotes else [said]), quotes
        if local.is_small_talk(text):
            return gettext("Tell me something to remember, or ask what I know about you."), []
        quotes = _all_known(access) if local.asks_what_is_known(text) else _find_answer(access, text, context)
        if quotes:
            return _answer(access, quotes), quotes
        return gettext(
            "I have nothing about that in memory. No chat model is connected, so I can only note and recall."
        ), []


def remembered_reply(question: Message, texts: Iterable[str]) -> str:
    with translation.override(_language(question)):
        return _listed(gettext("Noted:"), texts)


def dashboard_reply(question: Message) -> str:
    """In place of an offer, for a client that has no button to confirm one with."""
    with translation.override(_language(question)):
        return gettext("To forget or share a memory, open the Memories page of MemoryHub.")


def offer_reply(question: Message, offer: Offer) -> str:
    with translation.override(_language(question)):
        if not offer.memories:
            return gettext("I found no memory like that. The Memories page lists all that I keep.")
        lead = (
            gettext("Confirm, and I will forget:")
            if offer.verb == "forget"
            else gettext("Confirm, and I will use this in all your spaces:")
        )
        return _listed(lead, (memory.text for memory in offer.memories))


def _find_answer(access: Access, text: str, context: Context) -> list[Line]:
    """Where the question asks for a key, its memories lead, and those of other keys are beside the point."""
    recalled, own = _recalled(context), access.own_memories().active()
    keys = local.find_asked_keys(text) if local.is_question(text) else set()
    asked = list(own.filter(key__in=keys, subject__in=["", USER]).order_by("-stated_at")[:_MAX_QUOTES])
    if not asked:
        return recalled
    keyless = set(own.filter(id__in=[line.id for line in recalled], key="").values_list("id", flat=True))
    scored = {line.id: line for line in recalled}
    return [
        *(scored.get(each.id) or _line(each) for each in asked),
        *(line for line in recalled if line.id in keyless),
    ][:_MAX_QUOTES]


def _recalled(context: Context) -> list[Line]:
    """Memories if any were recalled; else earlier turns and notes, though not earlier questions."""
    lines = {line.id: line for line in context.lines}
    recalled = [lines[hit.id] for hit in context.recalled]
    memories = [line for line in recalled if line.type == "memory"]
    return (memories or [line for line in recalled if not local.is_question(line.text)])[:_MAX_QUOTES]


def _all_known(access: Access) -> list[Line]:
    recent = access.own_memories().active().order_by("-stated_at")[:_MAX_KNOWN]
    memories = list(dict.fromkeys([*load_profile(access), *recent]))[:_MAX_KNOWN]
    return [_line(memory) for memory in sorted(memories, key=lambda memory: memory.key != "name")]


def _line(memory: Memory) -> Line:
    return Line(Section.MEMORIES, "memory", memory.id, memory.text, "", memory.stated_at)


def _answer(access: Access, lines: list[Line]) -> str:
    dated = (f"“{line.text}” ({access.local_time(line.created_at).date()})" for line in lines)
    return _listed(gettext("From memory:"), dated)


def _listed(lead: str, texts: Iterable[str]) -> str:
    items = (_MARKDOWN.sub(r"\\\1", one_line(text)) for text in texts)
    return lead + "\n\n" + "\n".join(f"- {item}" for item in items)


def _language(question: Message) -> str:
    return "zh-hans" if is_chinese(question.content) else "en"
