"""Removes erased bytes from the embedded database's files.

DELETE only marks a row. Its bytes stay in the table, the indexes, the planner's statistics and the
write-ahead log, and a rewrite copies them along while any open transaction could still see them.
So: renew the statistics, outwait older transactions, rewrite every table, then retire the log.
"""

from functools import partial

import psycopg
from psycopg import sql

from memoryhub.runtime import postgres, processes
from memoryhub.runtime.connections import has_table
from memoryhub.runtime.errors import Problem, first_line
from memoryhub.runtime.home import embeds_postgres, home
from memoryhub.runtime.services import running_services

PATIENCE_SECONDS = 120
STATISTICS_TABLES = [("pg_catalog", "pg_statistic"), ("pg_catalog", "pg_statistic_ext_data")]
OLDER_TRANSACTIONS = """
    SELECT FROM pg_stat_activity
    WHERE pid <> pg_backend_pid() AND (
        age(backend_xid) >= age(%(mark)s::xid)
        OR datname = current_database() AND age(backend_xmin) >= age(%(mark)s::xid)
    )
"""


def compact() -> None:
    if not embeds_postgres():
        raise Problem(
            "compact works on the embedded database only, and MEMORYHUB_DATABASE_URL is set. "
            "docs/operating.md has the steps for your own server."
        )
    if not postgres.data_folder().exists():
        raise Problem(f"There is no database in {home()}. Set MEMORYHUB_HOME to the server's data folder.")
    with running_services(), postgres.connect_as_superuser() as connection:
        try:
            _wait_for_wipes(connection)
            _renew_statistics(connection)
            _outwait_transactions(connection)
            count = _rewrite_tables(connection)
            _retire_log(connection)
        except psycopg.OperationalError as error:
            raise Problem(
                f"Compacting stopped: {first_line(error)}. Nothing is lost. Check the free space and retry."
            ) from error
    print(f"Rewrote {count} tables. What was erased is gone from the database's files and its log.")


def _wait_for_wipes(connection: psycopg.Connection) -> None:
    def finished() -> bool:
        return not connection.execute("SELECT FROM memories_job WHERE kind = 'purge' LIMIT 1").rowcount

    patience = PATIENCE_SECONDS if processes.is_running("worker") else 0
    if has_table(connection, "memories_job") and not processes.wait_until(finished, patience):
        raise Problem("A wipe has not finished. Let `memoryhub serve` finish it, then compact again.")


def _renew_statistics(connection: psycopg.Connection) -> None:
    # ANALYZE alone keeps the old samples of a table that is now empty.
    with connection.transaction():
        connection.execute("DELETE FROM pg_statistic")
        connection.execute("DELETE FROM pg_statistic_ext_data")
    connection.execute("ANALYZE")


def _outwait_transactions(connection: psycopg.Connection) -> None:
    mark = {"mark": connection.execute("SELECT pg_current_xact_id()::xid::text").fetchall()[0][0]}
    if not processes.wait_until(
        lambda: not connection.execute(OLDER_TRANSACTIONS, mark).rowcount, PATIENCE_SECONDS
    ):
        raise Problem(
            "A long transaction, such as a backup, still sees erased rows. Compact again when it ends."
        )


def _rewrite_tables(connection: psycopg.Connection) -> int:
    tables = connection.execute("SELECT schemaname, relname FROM pg_stat_user_tables").fetchall()
    # Requests queue behind a waiting lock, so we give way and ask again. This outlasts deadlock_timeout,
    # after which Postgres cancels an autovacuum that is in the way.
    connection.execute("SET lock_timeout = '2s'")
    for table in [*tables, *STATISTICS_TABLES]:
        if not processes.wait_until(partial(_rewrite, connection, table), PATIENCE_SECONDS):
            raise Problem(f"The table {table[1]} stayed busy. Compact again when the server is quieter.")
    return len(tables)


def _rewrite(connection: psycopg.Connection, table: tuple[str, ...]) -> bool:
    try:
        connection.execute(sql.SQL("VACUUM FULL {}").format(sql.Identifier(*table)))
    except (psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected):
        return False
    return True


def _retire_log(connection: psycopg.Connection) -> None:
    connection.execute("SELECT pg_switch_wal()")
    connection.execute("CHECKPOINT")
