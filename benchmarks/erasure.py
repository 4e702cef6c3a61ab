"""How long a wipe of a large vault takes, and whether its memory grows with the vault."""

import time
import tracemalloc
from pathlib import Path

from django.db import connection
from django.utils import timezone

from benchmarks.datasets import DatasetTurn
from benchmarks.harness import new_access, print_table, store_conversations, work
from memories.models import Job, Passage
from memories.vaults.access import Access
from memories.writing.editing import add_memory
from privacy.wipe import wipe

SIZES = (10_000, 100_000)

# Copies of one real message and its passage, a thousand to a conversation.
_MULTIPLY = """
    WITH conversations AS (
        INSERT INTO memories_conversation
        SELECT (jsonb_populate_record(first, jsonb_build_object('id', gen_random_uuid()))).*
        FROM memories_conversation first, generate_series(1, %(thousands)s) WHERE vault_id = %(vault)s
        RETURNING id
    ), copies AS MATERIALIZED (
        SELECT jsonb_populate_record(first, jsonb_build_object(
            'id', gen_random_uuid(), 'conversation_id', conversations.id, 'position', place
        )) AS copy
        FROM memories_message first, conversations, generate_series(1, 1000) place WHERE vault_id = %(vault)s
    ), messages AS (
        INSERT INTO memories_message SELECT (copy).* FROM copies RETURNING id
    )
    INSERT INTO memories_passage
        (vault_id, space_id, said_at, traits, terms, embedder, embedding, keywords_only, message_id, text)
    SELECT vault_id, space_id, said_at, traits, terms, embedder, embedding, keywords_only, messages.id, text
    FROM memories_passage, messages WHERE vault_id = %(vault)s
"""


def run(data: Path) -> None:
    rows = []
    for size in SIZES:
        access = _fill(size)
        passages = Passage.objects.filter(vault=access.vault).count()
        tracemalloc.start()
        started = time.perf_counter()
        receipt = wipe(access)
        answered = time.perf_counter() - started
        work(access, Job.Kind.PURGE)
        seconds, peak = time.perf_counter() - started, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        receipt.refresh_from_db()
        counts = f"{sum(receipt.removed.values()):,}", receipt.remaining
        rows.append(
            (
                f"{passages:,}",
                *counts,
                f"{answered * 1000:.0f} ms",
                f"{seconds:.1f} s",
                f"{peak / 1024:.0f} KB",
            )
        )
    print_table(
        ["Passages", "Rows removed", "Remaining", "Out of reach in", "Purged in", "Peak Python memory"], rows
    )


def _fill(size: int) -> Access:
    access = new_access()
    store_conversations(
        access, [[DatasetTurn("user", "Explain how the ledger migration copies each table.", timezone.now())]]
    )
    work(access, Job.Kind.INDEX)
    with connection.cursor() as cursor:
        cursor.execute(_MULTIPLY, {"vault": access.vault.id, "thousands": size // 1000})
    for number in range(100):
        add_memory(access, f"Table {number} is copied on day {number}", key=f"table.{number}")
    return access
