import pytest

from privacy.api_keys import create_key
from tests.memories.api.clients import ALL, Api


@pytest.fixture
def service_key(db):
    return create_key("Shop")[1]


@pytest.fixture
def api(service_key):
    """A service's end user, with every permission."""
    return Api(service_key, end_user="ada")


@pytest.fixture
def personal(user):
    return Api(create_key("Notes", user, ALL)[1])


@pytest.fixture
def live(server, api):
    return api.but(url=server)
