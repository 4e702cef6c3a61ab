"""The one read of the index that a search makes.

The scan is exact: an approximate index shared by all vaults loses most of a small vault's neighbours.
It joins nothing, so its plan does not depend on fresh statistics; the memories and items that `Access`
allows come back as lists of their own, and numpy matches them up. Nothing is kept between searches.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
import psycopg
from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet

from memories.access import Access
from memories.models import Memory
from memories.providers.embedding import embedder_name
from memories.recall.corpus import Rows
from memories.recall.filters import Filters, allowed_items, allowed_memories
from memories.recall.packing import TERM, TRAITS, Type, short_id

Sql = tuple[str, list[Any]]

_PASSAGES = """
    SELECT string_agg(int8send(id), ''), string_agg(traits, ''), string_agg(terms, ''),
        string_agg(float8send(
            CASE WHEN embedder = %s AND vector_dims(embedding) = %s
            THEN inner_product(embedding, %s::halfvec) ELSE 'NaN' END
        ), '')
    FROM ({}) AS passage
"""
_COLUMNS = "SELECT id, traits, terms, embedder, embedding FROM memories_passage WHERE "
_RECORDS = """
    SELECT string_agg(
        uuid_send(id) || timestamptz_send(said) || timestamptz_send(coalesce(occurred, said)), ''
    )
    FROM ({}) AS record (id, said, occurred)
"""
_RECORD = np.dtype([("", "V8"), ("thread", "<i8"), ("said", ">i8"), ("occurred", ">i8")])
_POSTGRES_EPOCH = 946_684_800
_DAY = 86_400


def scan(access: Access, types: Collection[Type], filters: Filters, vector: np.ndarray | None) -> Rows:
    size, literal = (0, None) if vector is None else (len(vector), _literal(vector))
    source, values = _passages_in_reach(access, types, filters)
    ids, traits, terms, similarity = _fetch(
        _PASSAGES.format(source), [embedder_name(), size, literal, *values]
    )
    rows = Rows.unpack(
        np.frombuffer(ids, ">i8"),
        np.frombuffer(bytearray(traits), TRAITS),
        np.frombuffer(terms, TERM),
        np.frombuffer(similarity, ">f8").astype(float),
    )
    keep = np.ones(len(rows.ids), bool)
    if (memories := np.flatnonzero(rows.traits["type"] == Type.MEMORY)).size:
        allowed = allowed_memories(access, filters).values_list("id", "stated_at", "occurred_at")
        keep[memories] = _match_records(rows, memories, allowed)
    if (items := np.flatnonzero(rows.traits["type"] == Type.ITEM)).size:
        listed = allowed_items(access, filters).values_list("id", "updated_at", "created_at")
        keep[items] = _match_records(rows, items, listed)
    if filters.exclude_conversation:
        keep &= rows.traits["thread"] != short_id(filters.exclude_conversation)
    return rows if keep.all() else rows.select(keep)


def _passages_in_reach(access: Access, types: Collection[Type], filters: Filters) -> Sql:
    """Messages and notes are final here. Memories and items are only candidates."""
    columns = {Type.MESSAGE: "message_id", Type.JOURNAL: "note_id", Type.ITEM: "item_id"}
    spaced = " OR ".join(f"{column} IS NOT NULL" for kind, column in columns.items() if kind in types)
    narrowing = {
        "space_id = %s": None if access.all_spaces else access.space.id,
        "space_id = (SELECT id FROM memories_space WHERE vault_id = %s AND name = %s)": filters.space or None,
        "(said_at >= %s OR item_id IS NOT NULL)": filters.since,
        "(said_at < %s OR item_id IS NOT NULL)": filters.until,
    }
    conditions, values = [f"({spaced or 'false'})"], list[Any]([access.vault.id])
    for condition, value in narrowing.items():
        if value is not None:
            conditions.append(condition)
            values += [access.vault.id, value] if "vault_id" in condition else [value]
    memories = "memory_id IS NOT NULL" if Type.MEMORY in types else "false"
    sql = f"{_COLUMNS} vault_id = %s AND ({memories} OR {' AND '.join(conditions)})"
    if Type.MEMORY in types and access.team_ids:
        theirs = Memory.objects.filter(team__in=access.team_ids).exclude(vault=access.vault).values("id")
        subquery, more = theirs.query.sql_with_params()
        return f"{sql} UNION ALL {_COLUMNS} memory_id = ANY(ARRAY({subquery}))", [*values, *more]
    return sql, values


def _match_records(rows: Rows, chosen: np.ndarray, allowed: QuerySet[Any, Any]) -> np.ndarray:
    """Says which chosen rows belong to an allowed record, and gives them that record's present dates."""
    try:
        sql, values = allowed.query.sql_with_params()
    except EmptyResultSet:
        return np.zeros(len(chosen), bool)
    records = np.frombuffer(_fetch(_RECORDS.format(sql), list(values))[0], _RECORD)
    if not records.size:
        return np.zeros(len(chosen), bool)
    order, threads = np.argsort(records["thread"]), rows.traits["thread"][chosen]
    nearest = order[np.searchsorted(records["thread"][order], threads) % len(order)]
    said, occurred = (records[name][nearest] // 10**6 + _POSTGRES_EPOCH for name in ("said", "occurred"))
    rows.traits["said"][chosen] = said
    rows.traits["about_start"][chosen] = np.where(occurred == said, 0, occurred)
    rows.traits["about_end"][chosen] = np.where(occurred == said, 0, occurred + _DAY)
    found: np.ndarray = records["thread"][nearest] == threads
    return found


def _literal(vector: np.ndarray) -> str:
    return "[" + ("%.5f," * len(vector) % tuple(vector.tolist()))[:-1] + "]"


def _fetch(sql: str, values: list[Any]) -> list[bytes]:
    # Django's cursor only speaks text, in which bytes are twice the size and must be decoded.
    connection.ensure_connection()
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        return [column or b"" for column in cursor.execute(sql, values, binary=True).fetchone() or ()]
