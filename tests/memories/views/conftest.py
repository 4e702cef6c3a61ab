import pytest
from django.test import Client

from memories.vaults import teams
from memories.vaults.owners import owner_access


def logged_in(access):
    client = Client()
    client.force_login(access.vault.owner)
    return client


@pytest.fixture
def me(owner):
    return logged_in(owner)


@pytest.fixture
def outsider(stranger):
    return logged_in(stranger)


@pytest.fixture
def team(user):
    return teams.create_team(user, "Platform")


@pytest.fixture
def teammate(user, team, django_user_model):
    other = django_user_model.objects.create_user("teammate")
    teams.accept_invitation(teams.invite(user, team, other.username))
    return owner_access(other)


@pytest.fixture
def mate(teammate):
    return logged_in(teammate)
