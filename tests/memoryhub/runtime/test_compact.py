import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from memoryhub.runtime import compact, home
from memoryhub.runtime.errors import Problem
from memoryhub.runtime.postgres import connect_as_superuser
from tests.memoryhub.runtime.serving import eventually


def places_of(word, folder):
    found = subprocess.run(["grep", "-rlF", word, "."], cwd=folder, capture_output=True, text=True)
    return found.stdout.splitlines()


@pytest.fixture
def owner_connection(services):
    with psycopg.connect(home.owner_database_url(), autocommit=True) as connection:
        yield connection


def test_erased_bytes_leave_every_file(folder, owner_connection):
    owner_connection.execute("""
        CREATE TABLE notes (title text PRIMARY KEY, body text STORAGE EXTERNAL);
        CREATE TABLE emptied (title text);
        INSERT INTO notes VALUES ('quillfeather', repeat('quillfeather ', 900)), ('keepsake', '');
        INSERT INTO emptied VALUES ('quillfeather'), ('quillfeather');
        ANALYZE notes, emptied;
    """)
    with pytest.raises(psycopg.errors.InvalidTextRepresentation):
        owner_connection.execute("SELECT 'quillfeather'::int")

    with connect_as_superuser() as reader, ThreadPoolExecutor() as pool:
        # This transaction can still see the rows, so a rewrite during it would copy them.
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        owner_connection.execute("DELETE FROM notes WHERE title <> 'keepsake'; DELETE FROM emptied")
        with connect_as_superuser() as watcher:
            watcher.execute("CHECKPOINT")
            assert {"base", "pg_wal"} == {place.split("/")[2] for place in places_of("quillfeather", folder)}
            compacting = pool.submit(compact.compact)
            waiting = (
                "SELECT FROM pg_stat_activity WHERE query LIKE '%backend_xmin%' AND pid <> pg_backend_pid()"
            )
            eventually(lambda: compacting.done() or watcher.execute(waiting).rowcount)
        reader.execute("COMMIT")
        compacting.result()

    assert places_of("quillfeather", folder) == []
    assert owner_connection.execute("SELECT title FROM notes").fetchall() == [("keepsake",)]


def test_an_unfinished_wipe_is_not_reported_as_gone(owner_connection):
    owner_connection.execute("CREATE TABLE memories_job AS SELECT 'purge' AS kind")
    with pytest.raises(Problem, match="wipe has not finished"):
        compact.compact()
