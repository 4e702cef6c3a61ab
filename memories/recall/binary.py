"""Queries for search's hot path. Django's cursor speaks only text, and has every statement planned anew."""

from collections.abc import Sequence
from typing import Any

import psycopg
from django.db import connection


def fetch_rows(sql: str, values: Sequence[Any], *, prepare: bool = True) -> list[tuple[Any, ...]]:
    """Runs on Django's connection, and so inside its transaction."""
    connection.ensure_connection()
    # None, Django's choice, forbids preparing. Its own cursors never prepare, whatever this is.
    connection.connection.prepare_threshold = 5
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        return cursor.execute(sql, values, binary=True, prepare=prepare).fetchall()


def fetch_packed(sql: str, values: Sequence[Any], *, prepare: bool = True) -> list[bytes]:
    """Returns the one row of an aggregate whose columns are bytes."""
    return [column or b"" for column in fetch_rows(sql, values, prepare=prepare)[0]]
