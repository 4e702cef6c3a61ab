import stat

import psycopg
import pytest
from psycopg import sql

from memoryhub.runtime import backups, home
from memoryhub.runtime.errors import Problem
from memoryhub.runtime.services import running_services
from tests.memoryhub.runtime.serving import run

FILL = """
from django.contrib.auth.models import User
from memories.models import AccessEntry, Conversation, Message
from memories.vaults.owners import owner_access

access = owner_access(User.objects.create_user("ada"))
conversation = Conversation.objects.create(vault=access.vault, space=access.space)
text = "我对花生过敏\\n\\\\.\\nCOMMIT;"
Message.objects.create(vault=access.vault, conversation=conversation, position=1, role="user", content=text)
AccessEntry.objects.create(actor="owner", action="export")
"""


def read_everything():
    with psycopg.connect(home.database_url()) as app:
        tables = app.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        query = sql.SQL("SELECT t::text FROM {} t ORDER BY 1")
        return {table: app.execute(query.format(sql.Identifier(table))).fetchall() for (table,) in tables}


def assert_log_is_append_only():
    with psycopg.connect(home.database_url(), autocommit=True) as app:
        for statement in ("DELETE FROM {}", "UPDATE {} SET action = ''", "TRUNCATE {}", "DROP TABLE {}"):
            with pytest.raises(
                psycopg.errors.InsufficientPrivilege, match=r"permission denied|must be owner"
            ):
                app.execute(statement.format("memories_accessentry"))


def test_round_trip_to_another_home(folder, tmp_path, monkeypatch):
    file = tmp_path / "my backup.dump"
    with running_services(durable=False):
        for arguments in (["migrate"], ["manage", "shell", "-c", FILL], ["backup", file]):
            result = run(folder, *arguments)
            assert result.returncode == 0, result.stderr
        assert_log_is_append_only()
        original, key = read_everything(), home.secret_key()
    assert "花生" in original["memories_message"][0][0]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    with pytest.raises(Problem, match="already exists"):
        backups.back_up(file)

    monkeypatch.setenv("MEMORYHUB_HOME", str(tmp_path / "second"))
    with running_services(durable=False):
        backups.restore(file, replace=False)
        assert (read_everything(), home.secret_key()) == (original, key)
        assert_log_is_append_only()

        with psycopg.connect(home.owner_database_url(), autocommit=True) as owner:
            owner.execute("DELETE FROM memories_message")
            with pytest.raises(Problem, match="in use"):
                backups.restore(file, replace=True)
        changed = read_everything()
        with pytest.raises(Problem, match="--replace"):
            backups.restore(file, replace=False)
        (tmp_path / "cut").write_bytes(file.read_bytes()[:-400])
        with pytest.raises(Problem, match="as it was"):
            backups.restore(tmp_path / "cut", replace=True)
        assert read_everything() == changed

        backups.restore(file, replace=True)
        assert read_everything() == original


def test_another_kind_of_file_is_refused(tmp_path):
    (tmp_path / "export.json").write_text("{}")
    with pytest.raises(Problem, match="not a MemoryHub backup"):
        backups.restore(tmp_path / "export.json", replace=True)
