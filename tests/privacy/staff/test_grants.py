import pytest
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from memories.models import AccessEntry
from memories.vaults.owners import account_ref
from memories.writing.editing import add_memory
from privacy.models import Grant
from privacy.wipe import wipe
from tests.helpers import remembered, tables_holding, work
from tests.privacy.staff.scene import client_of, grant_for, make_staff

ASKING = {"reason": "Asked for help in ticket 41", "minutes": 15}


def ask(client, owner, **changes):
    return client.post(reverse("staff_grant", args=[owner.vault.owner_ref]), ASKING | changes)


def test_neither_staff_nor_a_superuser_gets_a_grant_without_the_permission(staff, administrator, owner):
    assert [ask(client, owner).status_code for client in (staff, administrator)] == [403, 403]
    assert not Grant.objects.exists()


@pytest.mark.parametrize("wrong", [{"reason": "  "}, {"reason": "x" * 301}, {"minutes": 100_000}])
def test_a_grant_needs_a_reason_and_a_time_limit(reader, owner, wrong):
    assert ask(client_of(reader), owner, **wrong).status_code == 422
    assert not Grant.objects.exists()


def test_each_step_is_in_the_persons_log_with_the_reason(reader, owner, user):
    memory, client = add_memory(owner, "I collect stamps."), client_of(reader)
    page = ask(client, owner).url
    grant = Grant.objects.get()
    assert "I collect stamps." in client.get(page).text
    assert "I collect stamps." not in client.get(page, {"q": "coins"}).text
    assert "rui can read and delete" in client_of(user).get(reverse("privacy_log")).text
    client.post(reverse("staff_forget", args=[grant.id, memory.id]))
    client.post(reverse("staff_grant_end", args=[grant.id]))

    assert remembered(owner) == []
    lines = client_of(user).get(reverse("privacy_log")).context["lines"]
    assert [(line.entry.action, line.who, line.reason) for line in reversed(lines)] == [
        (action, "rui", ASKING["reason"]) for action in ("grant", "read", "read", "forget", "grant_ended")
    ]


@pytest.mark.parametrize("ending", ["ended", "expired", "permission taken", "wiped"])
def test_a_grant_that_is_over_opens_nothing(reader, administrator, owner, ending):
    memory, grant = add_memory(owner, "I collect stamps."), grant_for(reader, owner.vault)
    {
        "ended": lambda: administrator.post(reverse("staff_grant_end", args=[grant.id])),
        "expired": lambda: Grant.objects.update(expires_at=timezone.now()),
        "permission taken": lambda: administrator.post(
            reverse("staff_role", args=[account_ref(reader)]), {"role": "staff"}
        ),
        "wiped": lambda: wipe(owner),
    }[ending]()
    client = client_of(reader)
    assert client.get(reverse("staff_read", args=[grant.id])).status_code == 403
    assert client.post(reverse("staff_forget", args=[grant.id, memory.id])).status_code == 403
    assert not AccessEntry.objects.filter(action__in=["read", "forget"]).exists()


def test_a_grant_serves_one_member_of_staff_and_one_vault(reader, owner, stranger):
    grant, other = grant_for(reader, owner.vault), add_memory(stranger, "I keep bees.")
    colleague, client = client_of(make_staff("kim", reads=True)), client_of(reader)
    assert colleague.get(reverse("staff_read", args=[grant.id])).status_code == 403
    assert colleague.post(reverse("staff_grant_end", args=[grant.id])).status_code == 403
    assert "bees" not in client.get(reverse("staff_read", args=[grant.id])).text
    assert client.post(reverse("staff_forget", args=[grant.id, other.id])).status_code == 404


def test_a_reason_is_masked_stays_out_of_the_audit_log_and_goes_with_a_wipe(reader, owner, user):
    grant = grant_for(reader, owner.vault, "About her quince allergy; she wrote from ann@example.com")
    assert "ann@" not in grant.reason
    assert "quince" not in client_of(reader).get(reverse("staff_log")).text
    wipe(owner)
    work()
    assert tables_holding("quince") == []
    assert "The reason was erased" in client_of(user).get(reverse("privacy_log")).text


def test_the_log_keeps_name_and_reason_when_the_member_of_staff_has_gone(reader, owner, user):
    grant_for(reader, owner.vault)
    User.objects.filter(id=reader.id).delete()
    (line,) = client_of(user).get(reverse("privacy_log")).context["lines"]
    assert (line.who, line.reason) == ("rui", ASKING["reason"])
