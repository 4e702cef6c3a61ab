import pytest

from memories.providers.downloads import fetch_models


@pytest.fixture(scope="package", autouse=True)
def installed():
    fetch_models()
