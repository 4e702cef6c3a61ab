from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from memories import jobs
from memories.language.text import is_chinese
from memories.models import Memory, Recall
from memories.vaults.owners import owner_access
from memories.writing.editing import add_memory
from memoryhub.management.commands.demo import MARK
from tests.memories.views.pages import read


def demo(*arguments):
    output = StringIO()
    call_command("demo", *arguments, stdout=output)
    return output.getvalue()


def test_the_demo_fills_every_page_once(client, db):
    add_memory(
        owner_access(User.objects.create_user("demo", last_name=MARK)), "From a run that was cut short"
    )
    password = demo().split()[-1]
    access = owner_access(User.objects.get(username="demo"))
    memories = access.own_memories()
    assert {is_chinese(each.text) for each in memories.exclude(sources=None)} == {True, False}
    assert set(memories.values_list("kind", flat=True)) == set(Memory.Kind.values)
    assert set(memories.values_list("scope", flat=True)) == set(Memory.Scope.values)
    assert memories.filter(status="superseded").exists()
    assert not memories.filter(text__contains="cut short").exists()
    assert access.notes().exists()
    assert access.receipts().get().removed["memory"] == 1
    recalls = Recall.objects.filter(vault=access.vault)
    assert recalls.exclude(app=None).exists()
    assert recalls.exclude(reply=None).exists()
    assert jobs.status(access.vault) == jobs.Status(pending=0, failed=0)

    count = Memory.objects.count()
    assert "exists already" in demo()
    assert Memory.objects.count() == count

    assert client.login(username="demo", password=password)
    assert "invented" in read(client, "overview")
    for name in ("overview", "memories", "conflicts", "timeline", "entities", "teams"):
        assert 'class="empty"' not in read(client, name)


def test_the_demo_leaves_a_persons_account_alone(user):
    with pytest.raises(CommandError, match="--username"):
        demo("--username", "Owner")
    with pytest.raises(CommandError, match="valid username"):
        demo("--username", "two words")
    assert list(User.objects.all()) == [user]
