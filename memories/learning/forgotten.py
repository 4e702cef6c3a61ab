"""Keeps a message that was said before an erasure from bringing the erased fact back in other words.

Forgetting seals a memory's sources. The local model reads those in process, only to withhold what resembles
them; nothing of them is stored or sent anywhere.
"""

from collections.abc import Sequence
from itertools import product

from memories.language.statements import Statement
from memories.language.text import holds
from memories.models import Message, Receipt
from memories.providers.local.model import local_model
from memories.providers.local.tagging import tag
from memories.providers.local_embedder import local_embedder
from memories.vaults.access import Access

# Erring towards withholding: a fact that is not relearned can be told again.
_ALIKE = 0.62
_WORTH_COMPARING = 0.3


def without_forgotten(
    access: Access, statements: Sequence[tuple[Message, Statement]]
) -> list[tuple[Message, Statement]]:
    if not statements:
        return []
    receipt = (
        Receipt.objects.filter(owner_ref=access.vault.owner_ref, erased_from=access.vault.id)
        .order_by("created_at")
        .last()
    )
    older = [
        statement for message, statement in statements if receipt and message.created_at < receipt.created_at
    ]
    withheld = _resembling([each.text for each in older], _forgotten_words(access)) if older else set()
    return [(message, each) for message, each in statements if each.text not in withheld]


def _forgotten_words(access: Access) -> list[str]:
    sealed = Message.objects.filter(vault=access.vault, sealed=True, role=Message.Role.USER)
    found = []
    for message in sealed.prefetch_related("sources"):
        kept = [source.quote for source in message.sources.all()]
        spans = [span.text for span in tag(message.content).spans]
        gone = [span for span in spans if not any(holds(quote, span) or holds(span, quote) for quote in kept)]
        found += gone or [message.content]
    return found


def _resembling(texts: list[str], forgotten: list[str]) -> set[str]:
    if not forgotten:
        return set()
    model, vectors = local_model(), local_embedder().embed([*texts, *forgotten])
    vector = {
        text: each / (each @ each) ** 0.5 for text, each in zip([*texts, *forgotten], vectors, strict=True)
    }
    alike = {(gone, text): float(vector[gone] @ vector[text]) for gone, text in product(forgotten, texts)}
    pairs = [pair for pair, similarity in alike.items() if similarity >= _WORTH_COMPARING]
    return {
        pair[1]
        for pair, odds in zip(pairs, model.compare(pairs), strict=True)
        if alike[pair] >= _ALIKE or odds["unrelated"] < 0.5
    }
