"""Orders to the memory, given in the chat. "Remember" acts at once; the others only make an offer,
which the owner confirms with a click, because finding the right memory is a guess."""

from dataclasses import dataclass, replace

from memories.access import Access
from memories.fence import fenced
from memories.language.statements import MAX_TEXT
from memories.language.text import shorten
from memories.learning import local
from memories.learning.learn import proposals_from
from memories.learning.reconcile import store
from memories.models import Conversation, Memory, Message
from memories.recall.search import search
from memories.redaction import mask

_MAX_OFFERED = 3
# A runner-up this close to the best may be the one that was meant.
_CLOSE = 0.75


@dataclass(frozen=True)
class Offer:
    """Stored as the reply's recalls, with the verb, "forget" or "share", as their section."""

    verb: str
    memories: list[Memory]


def find_offer(access: Access, conversation: Conversation, command: local.Command | None) -> Offer | None:
    if command is None or command.verb == "remember":
        return None
    own = access.own_memories().active()
    if command.rest:
        hits = [
            hit
            for hit in search(access, command.rest, limit=_MAX_OFFERED, sources=["memories"])
            if hit.relevant
        ]
        found = own.in_bulk([hit.id for hit in hits if hit is hits[0] or hit.score >= _CLOSE * hits[0].score])
        return Offer(command.verb, [found[hit.id] for hit in hits if hit.id in found])
    # "That" is what was last learned here, or else what the last reply recalled.
    learned = own.filter(sources__message__conversation=conversation).order_by("-sources__created_at")
    recalled = own.filter(recalls__reply__conversation=conversation, recalls__score__gt=0)
    meant = learned.first() or recalled.order_by("-recalls__created_at", "-recalls__score").first()
    return Offer(command.verb, [meant] if meant else [])


def remember(access: Access, message: Message, command: local.Command) -> list[Memory]:
    said_at = access.local_time(message.created_at)
    statements = local.extract_statements(mask(message.content, access.vault.allowed_types).text, said_at)
    if not statements and (rest := mask(command.rest, access.vault.allowed_types).text):
        statements = [replace(local.describe(shorten(rest, MAX_TEXT), said_at), quote=rest)]
    proposals = proposals_from(access, [(message, replace(each, confidence=1.0)) for each in statements])
    with fenced(access.vault):
        return [store(access, proposal) for proposal in proposals]
