import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from privacy import password_attempts
from privacy.links import create_link
from privacy.models import Link, Throttle

PASSWORD, NEW = "correct horse battery", "another long phrase"
pytestmark = pytest.mark.django_db


def join(client, url="/accounts/signup/", name="ada", password=PASSWORD, **more):
    return client.post(url, {"username": name, "password1": password, "password2": password, **more})


def log_in(password, name="owner", address="192.0.2.1"):
    return Client().post("/accounts/login/", {"username": name, "password": password}, REMOTE_ADDR=address)


@pytest.mark.parametrize(
    ("sent", "kept"), [("Asia/Shanghai", "Asia/Shanghai"), ("Mars/Base", "UTC"), ("", "UTC")]
)
def test_sign_up_keeps_a_time_zone_that_exists(client, sent, kept):
    assert join(client, time_zone=sent).url == "/"
    user = User.objects.get()
    assert (user.vault.time_zone, user.is_staff) == (kept, False)


@pytest.mark.parametrize(
    ("name", "password", "cause"),
    [
        ("OWNER", PASSWORD, "already exists"),
        ("ada", "password", "too common"),
        ("a b", PASSWORD, "valid username"),
    ],
)
def test_a_bad_sign_up_names_its_cause_and_spends_no_link(client, user, name, password, cause):
    link = create_link("invitation")
    assert cause in join(client, link, name, password).text
    assert join(client, link).status_code == 302


def test_without_open_sign_up_an_invitation_lets_one_person_in(client, settings):
    settings.SIGNUP = "invite"
    assert join(client).status_code == 403
    assert "/accounts/signup/" not in client.get("/accounts/login/").text
    link = create_link("invitation")
    assert client.get(link).status_code == 200
    assert join(client, link, promote="").status_code == 302
    assert join(Client(), link, "second").status_code == 404
    assert list(User.objects.values_list("username", "is_superuser")) == [("ada", False)]


def test_there_is_one_first_administrator(client):
    join(client, create_link("administrator"))
    assert User.objects.filter(is_staff=True, is_superuser=True).count() == 1
    assert join(Client(), create_link("administrator"), "second").status_code == 404


def test_someone_who_signed_up_first_can_still_use_the_administrators_link(client, user):
    client.force_login(user)
    client.post(create_link("invitation"), {"promote": ""})
    assert not User.objects.get().is_superuser
    client.post(create_link("administrator"), {"promote": ""})
    assert User.objects.get().is_superuser


def test_an_expired_link_says_so(client):
    link = create_link("invitation")
    Link.objects.update(expires_at=timezone.now())
    assert "has expired" in join(client, link).text
    assert not User.objects.exists()


def test_a_reset_works_once_and_logs_out_other_browsers(client, user):
    other = Client()
    other.force_login(user)
    link, fields = create_link("reset", user), {"new_password1": NEW, "new_password2": NEW}
    assert client.post(link, fields).status_code == 302
    assert [each.get("/").status_code for each in (client, other)] == [200, 302]
    assert client.post(link, fields).status_code == 404
    assert [log_in(password).status_code for password in (PASSWORD, NEW)] == [200, 302]


def test_a_reset_does_not_open_a_disabled_account(client, user):
    link = create_link("reset", user)
    User.objects.update(is_active=False)
    assert client.get(link).status_code == 404


def test_guesses_at_one_name_are_limited_from_every_address(user):
    for number in range(password_attempts.BY_NAME):
        assert "do not match" in log_in("wrong", "Owner", f"192.0.2.{number}").text
    refused = log_in(PASSWORD, address="192.0.2.200")
    assert refused.status_code == 429
    assert int(refused["Retry-After"]) > 0
    Throttle.objects.update(ends_at=timezone.now())
    assert log_in(PASSWORD).status_code == 302


def test_guesses_from_one_address_are_limited_for_every_name(user):
    for number in range(password_attempts.BY_ADDRESS):
        assert log_in("wrong", f"name{number}").status_code == 200
    assert log_in(PASSWORD).status_code == 429
    assert log_in(PASSWORD, address="192.0.2.2").status_code == 302


def test_logging_in_often_locks_nobody_out(user):
    assert {log_in(PASSWORD).status_code for _ in range(password_attempts.BY_NAME + 2)} == {302}


def test_changing_the_password_is_no_way_round_the_limit(client, user):
    client.force_login(user)
    fields = {"new_password1": NEW, "new_password2": NEW}
    for _ in range(password_attempts.BY_NAME):
        assert (
            "not your current password" in client.post("/accounts/", fields | {"old_password": "wrong"}).text
        )
    assert client.post("/accounts/", fields | {"old_password": PASSWORD}).status_code == 429
    assert User.objects.get().check_password(PASSWORD)


def test_a_login_leads_only_to_this_site(client, user):
    fields = {"username": "owner", "password": PASSWORD}
    assert client.post("/accounts/login/?next=/overview/", fields).url == "/overview/"
    assert client.post("/accounts/login/?next=//example.com/", fields).url == "/"
