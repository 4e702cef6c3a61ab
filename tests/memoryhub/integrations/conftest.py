import pytest
from openai import OpenAI

from memoryhub.client import MemoryHub
from privacy.api_keys import create_key


@pytest.fixture
def key(server, user):
    """The owner's personal key, for a space called Assistant."""
    return create_key("Assistant", user, ["read", "write", "erase"])[1]


@pytest.fixture
def stranger_key(server, stranger):
    return create_key("Assistant", stranger.vault.owner)[1]


@pytest.fixture
def service_key(server):
    return create_key("Shop")[1]


@pytest.fixture
def read_key(server, user):
    return create_key("Assistant", user, ["read"])[1]


@pytest.fixture
def hub(server, key):
    with MemoryHub(server, key) as client:
        yield client


@pytest.fixture
def openai(server, key):
    with OpenAI(base_url=f"{server}/v1", api_key=key, max_retries=0) as client:
        yield client
