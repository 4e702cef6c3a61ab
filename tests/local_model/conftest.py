import pytest

from memories.providers.models import fetch_models


@pytest.fixture(scope="package", autouse=True)
def installed():
    fetch_models()
