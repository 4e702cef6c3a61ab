import pytest
from django.contrib.auth.models import User
from django.urls import reverse

from memories.models import AccessEntry
from memories.vaults.owners import account_ref
from privacy.api_keys import Unauthorised, authenticate
from privacy.links import create_link
from privacy.models import Key, Link
from privacy.staff.roles import may_read_content
from tests.helpers import tables_holding
from tests.privacy.staff.scene import client_of, make_end_user, make_staff, shown_once


def set_role(client, user, role, **more):
    response = client.post(reverse("staff_role", args=[account_ref(user)]), {"role": role, **more})
    user.refresh_from_db()
    return response.status_code


def reset(client, user):
    return client.post(reverse("staff_reset_link", args=[account_ref(user)]))


def test_an_administrator_gives_and_takes_rights_and_each_change_is_logged(administrator, user):
    set_role(administrator, user, "staff", reads_content="on")
    assert (user.is_staff, user.is_superuser, may_read_content(user)) == (True, False, True)
    set_role(administrator, user, "member")
    assert (user.is_staff, user.user_permissions.count()) == (False, 0)
    logged = AccessEntry.objects.filter(owner_ref=account_ref(user), staff_name="ada").order_by("created_at")
    assert [entry.action for entry in logged] == [
        "content_allowed",
        "made_staff",
        "content_denied",
        "made_member",
    ]


def test_staff_cannot_change_a_role(staff):
    sam = User.objects.get(username="sam")
    assert set_role(staff, sam, "administrator", reads_content="on") == 403
    assert not sam.is_superuser and not may_read_content(sam)


def test_the_last_administrator_cannot_step_down(administrator, user):
    ada = User.objects.get(username="ada")
    assert set_role(administrator, ada, "staff") == 409
    set_role(administrator, user, "administrator")
    assert set_role(administrator, ada, "staff") == 302
    assert not ada.is_superuser


def test_a_reset_link_works_and_shows_in_the_persons_log(staff, user):
    link = shown_once(reset(staff, user))
    assert tables_holding(link.split("/")[-2]) == []
    client_of(None).post(link, {"new_password1": "a new long phrase", "new_password2": "a new long phrase"})
    user.refresh_from_db()
    assert user.check_password("a new long phrase")
    assert "Issued a password-reset link" in client_of(user).get(reverse("privacy_log")).text


@pytest.mark.parametrize("rights", [{}, {"reads": True}, {"administrator": True}])
def test_only_an_administrator_resets_staff(staff, administrator, rights):
    colleague = make_staff("kim", **rights)
    assert reset(staff, colleague).status_code == 403
    assert not Link.objects.exists()
    assert reset(administrator, colleague).status_code == 200


def test_a_reset_link_does_not_outlive_a_promotion(staff, administrator, user):
    link = shown_once(reset(staff, user))
    set_role(administrator, user, "administrator")
    assert client_of(None).get(link).status_code == 404


def test_a_reset_link_does_not_outlive_becoming_the_first_administrator(staff, user):
    link = shown_once(reset(staff, user))
    client_of(user).post(create_link(Link.Purpose.ADMINISTRATOR), {"promote": "1"})
    assert client_of(None).get(link).status_code == 404
    assert AccessEntry.objects.filter(action="made_administrator", owner_ref=account_ref(user)).exists()


def test_an_invitation_works_until_it_is_withdrawn(staff):
    link = shown_once(staff.post(reverse("staff_links")))
    assert link not in staff.get(reverse("staff_links")).text
    assert client_of(None).get(link).status_code == 200
    staff.post(reverse("staff_link_withdraw", args=[Link.objects.get().id]))
    assert client_of(None).get(link).status_code == 404


def test_a_service_key_is_made_and_revoked(staff):
    secret = shown_once(staff.post(reverse("staff_keys"), {"name": "Helpdesk", "permissions": ["read"]}))
    key = authenticate(secret)
    assert (key.app.owner, key.permissions) == (None, ["read"])
    staff.post(reverse("staff_key_revoke", args=[key.id]))
    with pytest.raises(Unauthorised):
        authenticate(secret)
    assert sorted(AccessEntry.objects.values_list("action", flat=True)) == ["key_created", "key_revoked"]


def test_a_second_key_to_a_service_is_no_way_round_the_permission(administrator, reader):
    make_end_user(service="Helpdesk")
    asked = {"name": " Helpdesk ", "permissions": ["read"]}
    assert administrator.post(reverse("staff_keys"), asked).status_code == 422
    assert Key.objects.count() == 1
    assert shown_once(client_of(reader).post(reverse("staff_keys"), asked))
