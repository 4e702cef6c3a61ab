import pytest

from tests.memories.recall.embedding_server import serving_embeddings


@pytest.fixture
def embedder(settings):
    with serving_embeddings(settings) as server:
        yield server
