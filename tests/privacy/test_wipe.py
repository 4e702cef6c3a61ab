import json
import logging
import sys
from base64 import b64decode
from datetime import timedelta

import pytest
import redis
from django.apps import apps
from django.contrib.auth.models import User
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from memories.columns import content_columns
from memories.errors import ErasedError
from memories.jobs.worker import run_next_job
from memories.models import AccessEntry, App, Job, Memory, Vault
from memories.vaults.owners import app_access, owner_access
from memories.writing.editing import add_memory
from memories.writing.vault_settings import change_settings
from memoryhub.logs import JsonFormatter
from memoryhub.runtime import home
from memoryhub.tasks import handle_job
from privacy import registry
from privacy import wipe as wiping
from privacy.api_keys import create_key
from privacy.wipe import close_account, wipe
from tests.helpers import chat, days_ago, fact, remembered, say, settle, tables_holding, tell, work
from tests.provider import Fail

EVERYTHING = ["read", "write", "erase"]


def rows(vault):
    counts = {
        registry.table_name(model): model.objects.filter(vault=vault).count() for model in registry.ERASED
    }
    return {name: count for name, count in counts.items() if count}


def test_every_table_is_exported_and_erased_or_exempt_with_a_reason():
    for model in apps.get_models():
        if model in registry.ERASED:
            assert not model._meta.get_field("vault").null
            assert model in registry.EXPORTED or registry.NOT_EXPORTED[model]
        else:
            assert registry.EXEMPT.get(model._meta.label), f"{model._meta.label} is not in the registry"
            assert not any(field.related_model in (Vault, *registry.ERASED) for field in model._meta.fields)


def test_tables_are_purged_before_those_that_they_point_at():
    for place, model in enumerate(registry.ERASED):
        assert not {field.related_model for field in model._meta.fields} & set(registry.ERASED[:place])


def test_content_stays_out_of_planner_statistics(db):
    with connection.cursor() as cursor:
        for model in (Vault, *registry.ERASED):
            cursor.execute(
                "SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND attstattarget = 0",
                [model._meta.db_table],
            )
            assert {row[0] for row in cursor.fetchall()} >= set(content_columns(model))


def test_a_wipe_is_at_once_and_its_receipt_has_true_counts(user, owner, stranger, monkeypatch):
    monkeypatch.setattr(wiping, "BATCH", 100)
    tell(stranger, "I keep bees")
    tell(owner, "I live in Oslo", at=days_ago(1))
    tell(owner, "I live in Lima")
    expired = timezone.now() - timedelta(days=1)
    Memory.objects.bulk_create(
        Memory(vault=owner.vault, space=owner.space, text=f"Fact {n}", expires_at=expired if n % 2 else None)
        for n in range(248)
    )
    change_settings(owner, paused=True, time_zone="Asia/Shanghai")
    before, others = rows(owner.vault), rows(stranger.vault)

    receipt = wipe(owner)

    afresh = owner_access(User.objects.get(id=user.id))
    assert receipt.status == "pending" and not afresh.memories().exists()
    assert (afresh.vault.paused, afresh.vault.time_zone) == (True, "Asia/Shanghai")
    with pytest.raises(ErasedError):
        add_memory(owner, "A write that was on its way")
    # A worker that dies after any batch loses nothing: the next one goes on.
    for _ in range(3):
        run_next_job(owner.vault.id, "purge", handle_job)
    assert afresh.receipts().get().status == "pending"
    work()
    receipt = afresh.receipts().get()
    assert (receipt.status, receipt.remaining, receipt.removed["memory"]) == ("done", 0, 250)
    assert receipt.removed == before
    assert rows(owner.vault) == {} and rows(stranger.vault) == others
    assert not Vault.objects.filter(id=owner.vault.id).exists()


def test_uploads_go_too(owner, settings):
    upload = settings.UPLOAD_DIR / str(owner.vault.id) / "waiting"
    upload.parent.mkdir(parents=True)
    upload.write_text("I keep bees")

    wipe(owner)
    work()

    assert not upload.parent.exists()


@pytest.mark.django_db(transaction=True)
def test_a_marker_is_in_no_table_redis_key_log_or_later_prompt(user, owner, provider, caplog):
    marker = "Zorblatt"
    caplog.set_level(logging.INFO)
    caplog.handler.setFormatter(JsonFormatter())
    provider.defaults |= {
        "summarise": {"summary": f"Lives in {marker}."},
        "journal": {"note": f"Told of {marker}."},
    }
    provider.script("extract", Fail(500, f"Could not read: I live in {marker}"))
    provider.script(
        "extract", {"memories": [fact(f"I live in {marker}", key="home.city", subject="user", object=marker)]}
    )
    provider.script("reply", f"{marker} sounds lovely.")
    conversation = chat(owner, f"I live in {marker}").conversation
    say(owner, *[f"Explain step {number}" for number in range(25)], conversation=conversation)
    settle(owner)
    settle(owner)
    add_memory(owner, "I live in Lima", key="home.city")
    assert len(tables_holding(marker)) >= 7

    wipe(owner)
    work()
    provider.requests.clear()
    chat(owner_access(User.objects.get(id=user.id)), "Where have I lived?")
    work()

    assert tables_holding(marker) == []
    assert provider.prompts() and marker not in str(provider.requests)
    assert "provider_fault" in caplog.text and marker not in caplog.text
    queue = redis.Redis.from_url(home.redis_client_url())
    tasks = [
        task for key in queue.scan_iter() if queue.type(key) == b"list" for task in queue.lrange(key, 0, -1)
    ]
    assert tasks and not any(marker.encode() in task + b64decode(json.loads(task)["body"]) for task in tasks)


def test_a_log_never_quotes_an_exception_or_another_librarys_arguments():
    try:
        raise ValueError("I keep " + "bees")
    except ValueError:
        record = logging.LogRecord(
            "celery", logging.ERROR, "", 0, "Task raised %s", ("bees",), sys.exc_info()
        )

    line = JsonFormatter().format(record)

    assert json.loads(line)["exception"] == "ValueError"
    assert "bees" not in line


def test_end_users_with_like_ids_see_and_wipe_only_their_own(db):
    app, names = App.objects.create(name="shop"), ["a_b", "a-b", "a_b2", "1", "10", "A_B"]
    for name in names:
        add_memory(app_access(app, EVERYTHING, name), f"Customer {name}")

    for name in ("a_b", "1"):
        wipe(app_access(app, EVERYTHING, name))
    work()

    left = {name: remembered(app_access(app, EVERYTHING, name)) for name in names}
    assert left == {name: [] if name in ("a_b", "1") else [f"Customer {name}"] for name in names}


def test_whoever_takes_a_closed_accounts_name_starts_empty(user, owner):
    tell(owner, "I keep bees")
    create_key("Notes", user)

    receipt = close_account(user)
    newcomer = owner_access(User.objects.create_user("owner"))

    assert remembered(newcomer) == [] and not newcomer.receipts().exists()
    work()
    receipt.refresh_from_db()
    assert (receipt.status, receipt.kind) == ("done", "closure")
    assert tables_holding("bees") == tables_holding("Notes") == []
    assert not Job.objects.exists()


def test_the_audit_log_is_append_only(owner):
    wipe(owner)
    for change in (lambda: AccessEntry.objects.update(action="read"), AccessEntry.objects.all().delete):
        with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
            change()
