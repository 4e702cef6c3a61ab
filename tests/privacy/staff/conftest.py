import pytest

from tests.privacy.staff.scene import client_of, make_staff


@pytest.fixture
def staff(db):
    return client_of(make_staff("sam"))


@pytest.fixture
def administrator(db):
    return client_of(make_staff("ada", administrator=True))


@pytest.fixture
def reader(db):
    return make_staff("rui", reads=True)
