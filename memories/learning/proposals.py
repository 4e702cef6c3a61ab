"""A statement on its way to being a memory: masked, cut to size and embedded, outside any transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from memories.language.statements import MAX_TEXT, Statement
from memories.language.text import clean, fingerprint, one_line, shorten
from memories.learning.entities import note_memory
from memories.models import Memory, Message, Space, Vault
from memories.recall.indexing import store_passages, try_embedding
from memories.redaction import mask
from memories.tallies import tally_masked


@dataclass
class Proposal:
    memory: Memory
    message: Message | None = None
    quote: str = ""
    vector: np.ndarray | None = None
    # The caller named the key, so it holds one value whatever the text says.
    key_given: bool = False


def propose(
    vault: Vault,
    space: Space,
    statement: Statement,
    origin: str,
    stated_at: datetime,
    message: Message | None = None,
) -> Proposal:
    memory = Memory(vault=vault, space=space, origin=origin, stated_at=stated_at)
    memory.speaker = message.name if message else ""
    fill(memory, statement, vault)
    return Proposal(memory, message, mask(clean(statement.quote), vault.allowed_types).text)


def fill(memory: Memory, statement: Statement, vault: Vault) -> None:
    """The one place where text enters a memory, so the one place where it is masked."""
    for field, limit in (
        ("text", MAX_TEXT),
        ("key", 100),
        ("subject", 100),
        ("relation", 100),
        ("object", 200),
    ):
        masked = mask(one_line(clean(getattr(statement, field))), vault.allowed_types)
        setattr(memory, field, shorten(masked.text, limit))
        if field == "text":
            tally_masked(vault, masked.types)
    memory.fingerprint = fingerprint(memory.text)
    memory.kind, memory.confidence = statement.kind, statement.confidence
    memory.occurred_at, memory.expires_at = statement.occurred_at, statement.expires_at


def embed(proposals: Sequence[Proposal]) -> Sequence[Proposal]:
    """One that gets no vector is stored all the same, found by keyword, and embedded later."""
    for proposal, vector in zip(proposals, try_embedding([p.memory.text for p in proposals]), strict=True):
        proposal.vector = vector
    return proposals


def index_memory(memory: Memory, vector: np.ndarray | None) -> None:
    store_passages(memory, [memory.text], [vector])
    note_memory(memory)


def reindex_memory(memory: Memory, vector: np.ndarray | None) -> None:
    memory.passages.all().delete()
    memory.mentions.all().delete()
    index_memory(memory, vector)


def as_statement(memory: Memory) -> Statement:
    statement = Statement(memory.text, kind=memory.kind, key=memory.key, confidence=memory.confidence)
    triple = replace(statement, subject=memory.subject, relation=memory.relation, object=memory.object)
    return replace(triple, occurred_at=memory.occurred_at, expires_at=memory.expires_at)
