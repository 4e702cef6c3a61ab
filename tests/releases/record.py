"""python -m tests.releases.record: stores this release's database and JSON export, of invented content."""

import os
import subprocess
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from benchmarks.instance import scratch_instance
from memoryhub.runtime.lifetime import own_command

PASSWORD = "an invented password"


def fill():
    """A row in every exported table. Nothing expires within the project's life."""
    from django.contrib.auth.models import User

    from memories.forgetting import erase
    from memories.items import Put, write_items
    from memories.vaults.owners import owner_access
    from memories.vaults.spaces import create_space
    from memories.writing.editing import add_memory
    from memories.writing.vault_settings import change_settings
    from privacy.api_keys import create_key
    from privacy.exporting import export_vault
    from tests.helpers import chat, settle, tell

    user = User.objects.create_user("sample", password=PASSWORD)
    owner = owner_access(user)
    change_settings(owner, time_zone="Asia/Shanghai")
    tell(owner, "I live in York", at=datetime(2024, 3, 1, tzinfo=UTC))
    tell(owner, "I live in Leeds and I'm allergic to peanuts", "I collect stamps", "我叫陈晨，负责支付系统")
    erase(owner, owner.memories().get(text="I collect stamps"))
    tell(owner, *[f"We decided on step {number} of the ledger migration" for number in range(22)])
    chat(owner, "What am I allergic to?")
    add_memory(
        owner, "My desk is on floor 3", key="desk", scope="shared", pinned=True, metadata={"by": ["hr"]}
    )
    notes = owner.within(create_space(owner, name="笔记", instructions="Be brief.", window_turns=3))
    add_memory(notes, "My desk is on floor 5", key="desk", expires_at=datetime(2999, 1, 1, tzinfo=UTC))
    write_items(notes, [Put(["prefs"], "theme", {"colour": "teal"})])
    settle(owner)
    return create_key("笔记", user)[1], b"".join(export_vault(owner, "json").chunks)


if __name__ == "__main__":
    folder = Path(__file__).parent / version("memoryhub")
    folder.mkdir()
    with scratch_instance():
        key, export = fill()
        (folder / "export.json").write_bytes(export)
        (folder / "sample-key.txt").write_text(key)
        subprocess.run(own_command("backup", os.fspath(folder / "database.dump")), check=True)
