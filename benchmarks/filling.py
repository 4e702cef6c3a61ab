"""Vaults of a given size, for the benchmarks of speed."""

from collections.abc import Sequence
from itertools import cycle

from django.db import connection

from benchmarks.datasets import DatasetTurn
from benchmarks.harness import new_access, store_conversations, work
from memories.language.statements import MAX_TEXT
from memories.models import Job, Passage
from memories.recall.passages import split_text
from memories.vaults.access import Access
from memories.writing.editing import add_memory

Conversations = Sequence[Sequence[DatasetTurn]]

_COPY_PASSAGES = """
    INSERT INTO memories_passage
        (vault_id, space_id, said_at, traits, terms, embedder, embedding, keywords_only, message_id, text)
    SELECT %s, %s, said_at, traits, terms, embedder, embedding, keywords_only, message_id, text
    FROM memories_passage WHERE vault_id = %s
"""


def take_passages(conversations: Conversations, passages: int) -> Conversations:
    """Repeats them if they make too few passages."""
    taken: list[list[DatasetTurn]] = []
    for turns in cycle(conversations):
        taken.append([])
        for turn in turns:
            taken[-1].append(turn)
            passages -= len(split_text(turn.content))
            if passages <= 0:
                return taken
    return taken


def fill_with_messages(conversations: Conversations) -> Access:
    access = new_access()
    store_conversations(access, conversations)
    work(access, Job.Kind.INDEX)
    return access


def fill_with_memories(conversations: Conversations, count: int = 1_000) -> Access:
    access = new_access()
    for turn in (turn for turns in conversations for turn in turns if len(turn.content) < MAX_TEXT):
        add_memory(access, turn.content)
        if Passage.objects.filter(vault=access.vault).count() >= count:
            break
    return access


def copy_vault(access: Access, copies: int) -> list[Access]:
    """Only its passages, which is all that could slow another vault's search."""
    others = [new_access() for _ in range(copies)]
    with connection.cursor() as cursor:
        for other in others:
            cursor.execute(_COPY_PASSAGES, [other.vault.id, other.space.id, access.vault.id])
    return others
