import csv
import io
import json

import pytest
from asgiref.sync import async_to_sync
from django.test import AsyncRequestFactory, RequestFactory
from django.utils import timezone

from memories.errors import ErasedError, Forbidden, Invalid
from memories.models import AccessEntry, App, Memory, Message, Vault
from memories.vaults.access import Permission
from memories.vaults.owners import app_access
from memories.vaults.spaces import open_space
from memories.writing.conversations import start_conversation
from memories.writing.editing import add_memory
from memories.writing.messages import NewMessage, add_messages
from memories.writing.vault_settings import change_settings
from privacy.exporting import FORMATS, download, export_vault
from tests.helpers import say, tell
from tests.privacy.porting.steps import exported


def converse(access, *texts, **options):
    turns = [NewMessage("assistant" if n % 2 else "user", text) for n, text in enumerate(texts)]
    add_messages(access, start_conversation(access, **options), turns)


def test_it_needs_the_permission_and_is_logged(owner):
    with pytest.raises(Forbidden):
        export_vault(app_access(App.objects.create(name="shop"), ["read"], "jo"), "json")
    with pytest.raises(Invalid, match="json, markdown, csv, finetune"):
        export_vault(owner, "xml")
    assert json.loads(exported(owner))["version"] == 1
    assert list(AccessEntry.objects.values_list("owner_ref", "action")) == [(owner.vault.owner_ref, "export")]


def test_a_key_exports_only_what_it_reaches(owner, stranger):
    for access in (owner, stranger):
        converse(access, "I keep zebras", "Noted")
        tell(access, "I keep zebras and I teach maths")
    owner.own_memories().filter(text__contains="maths").update(scope="shared")
    key = app_access(App.objects.create(name="editor", owner=owner.vault.owner), list(Permission))
    for format in FORMATS:
        file = exported(key, format)
        assert b"zebras" not in file
        assert (b"maths" in file) == (format != "finetune")


def test_a_service_exports_all_of_its_end_users_spaces(db):
    access = app_access(App.objects.create(name="shop"), list(Permission), "jo")
    say(access.within(open_space(access.vault, "support")), "I keep bees")
    assert [each["content"] for each in json.loads(exported(access))["messages"]] == ["I keep bees"]


def test_csv_is_safe_in_a_spreadsheet(owner):
    for text in ("=1+1", "@SUM(A1)", "我对花生过敏", "'=kept"):
        add_memory(owner, text)
    file = exported(owner, "csv")
    assert file.startswith(b"\xef\xbb\xbf")
    rows = csv.DictReader(io.StringIO(file.decode("utf-8-sig")))
    assert [row["text"] for row in rows] == ["'=1+1", "'@SUM(A1)", "我对花生过敏", "''=kept"]


def test_markdown_has_the_profile_the_spaces_and_the_journal(owner):
    tell(owner, "I live in York")
    add_memory(owner.within(open_space(owner.vault, "Work")), "<script>alert(1)</script>")
    _, profile, general, work, journal = exported(owner, "markdown").decode().split("\n## ")
    assert all("York" in part for part in (profile, general, journal))
    assert work.startswith("Work") and r"\<script\>" in work


def test_fine_tuning_leaves_out_what_is_withheld_and_masks_everything(owner):
    change_settings(owner, allowed_types=["phone"])
    converse(owner, "I collect stamps", "Stamps!", "Ring 13800000000", "Will do", "Hello?")
    Message.objects.filter(content="I collect stamps").update(sealed=True)
    converse(owner, "Off the record", "Yes", temporary=True)
    change_settings(owner, paused=True)
    converse(owner, "While paused", "Yes")
    turns = [{"role": "user", "content": "Ring [PHONE]"}, {"role": "assistant", "content": "Will do"}]
    assert list(map(json.loads, exported(owner, "finetune").splitlines())) == [{"messages": turns}]


def test_paging_loses_no_row_when_times_tie(owner):
    now = timezone.now()
    rows = [Memory(vault=owner.vault, space=owner.space, text=str(n), created_at=now) for n in range(1001)]
    Memory.objects.bulk_create(rows)
    assert sorted(int(each["text"]) for each in json.loads(exported(owner))["memories"]) == list(range(1001))


def test_a_wipe_breaks_the_download_off(owner):
    say(owner, *["word " * 10_000] * 20)
    chunks = export_vault(owner, "json").chunks
    next(chunks)
    Vault.objects.update(erased_at=timezone.now())
    with pytest.raises(ErasedError):
        next(chunks)


def test_the_body_streams_under_either_kind_of_server(owner):
    say(owner, *["word " * 10_000] * 20)
    plain, under_asgi = (
        download(each().get("/"), owner, "json") for each in (RequestFactory, AsyncRequestFactory)
    )

    async def read():
        return [chunk async for chunk in under_asgi]

    assert (plain.is_async, under_asgi.is_async) == (False, True)
    assert plain["Content-Disposition"].startswith('attachment; filename="memoryhub-')
    for chunks in (list(plain), async_to_sync(read)()):
        assert len(chunks) > 3
        assert len(json.loads(b"".join(chunks))["messages"]) == 20
