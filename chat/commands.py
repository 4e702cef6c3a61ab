"""Offers to forget or share a memory in the chat. The owner confirms one with a click, because finding the right
memory is a guess."""

from dataclasses import dataclass

import numpy as np
from django.utils.translation import gettext

from memories.language.commands import Command
from memories.language.terms import terms
from memories.models import Conversation, Memory
from memories.providers.base import Quote
from memories.providers.ready import ReadyReply, bullet_list, in_language_of
from memories.recall.indexing import try_embedding
from memories.recall.search import search
from memories.redaction import mask
from memories.vaults.access import Access
from memories.writing.neighbours import stored_vector

_MAX_OFFERED = 3
# A runner-up this close to the best may be the one that was meant.
_CLOSE = 0.75
# Search always has a best hit. One that lacks the words asked for must be this near in meaning.
_SAME_MEANING = 0.55


@dataclass(frozen=True)
class Offer:
    """Is stored as the reply's recalls, with the verb, "forget" or "share", as their section."""

    verb: str
    memories: list[Memory]


def find_offer(access: Access, conversation: Conversation, command: Command | None) -> Offer | None:
    if command is None or command.verb not in ("forget", "share") or conversation.temporary:
        return None
    if terms(command.rest):
        return Offer(command.verb, _find_named(access, mask(command.rest, access.vault.allowed_types).text))
    # "That" is what was last learned here, or else what the last reply recalled.
    own = access.own_memories().active()
    learned = own.filter(sources__message__conversation=conversation).order_by("-sources__created_at")
    recalled = own.filter(recalls__reply__conversation=conversation, recalls__score__gt=0)
    meant = learned.first() or recalled.order_by("-recalls__created_at", "-recalls__score").first()
    return Offer(command.verb, [meant] if meant else [])


def offer_reply(question: str, offer: Offer) -> ReadyReply:
    with in_language_of(question):
        if not offer.memories:
            return ReadyReply(
                gettext("I found no memory like that. The Memories page lists all that I keep.")
            )
        lead = (
            gettext("Confirm, and I will forget:")
            if offer.verb == "forget"
            else gettext("Confirm, and I will use this in all your spaces:")
        )
    quotes = [Quote("memory", memory.id, memory.text, memory.stated_at) for memory in offer.memories]
    return ReadyReply(bullet_list(lead, (quote.text for quote in quotes)), quotes)


def _find_named(access: Access, words: str) -> list[Memory]:
    [vector] = try_embedding([words])
    hits = search(access, words, limit=2 * _MAX_OFFERED, sources=["memories"], vector=vector)
    found = access.own_memories().active().in_bulk([hit.id for hit in hits])
    hits = [hit for hit in hits if hit.id in found and _is_meant(found[hit.id], words, vector)]
    return [found[hit.id] for hit in hits if hit is hits[0] or hit.score >= _CLOSE * hits[0].score][
        :_MAX_OFFERED
    ]


def _is_meant(memory: Memory, words: str, vector: np.ndarray | None) -> bool:
    asked = set(terms(words))
    if 2 * len(asked.intersection(terms(f"{memory.text} {memory.key}"))) > len(asked):
        return True
    stored = stored_vector(memory)
    if vector is None or stored is None or stored.shape != vector.shape:
        return False
    return float(stored @ vector) >= _SAME_MEANING
