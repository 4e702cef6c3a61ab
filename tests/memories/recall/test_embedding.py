from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from memories.errors import EmbedderError
from memories.providers.downloads import ModelUnavailable, fetch_models
from memories.providers.embedding import embed_query, embed_texts, embedder_name


def test_the_local_model_matches_meaning_across_languages():
    english, chinese, other = embed_texts(["I am allergic to peanuts", "我对花生过敏", "The train is late"])
    assert english @ english == pytest.approx(1, abs=1e-4)
    assert english @ chinese > 0.7
    assert english @ other < 0.2


def test_a_vector_does_not_depend_on_its_batch_or_thread():
    texts = ["short", "a much longer text " * 60, "", "half a pair \ud800", "中文"]
    with ThreadPoolExecutor(4) as pool:
        alone = np.array(list(pool.map(embed_query, texts)))
    assert (embed_texts(texts) * alone).sum(axis=1).min() > 0.99


def test_a_folder_that_cannot_be_written_is_named(settings, tmp_path):
    (tmp_path / "file").touch()
    settings.MODEL_DIR = tmp_path / "file" / "models"
    with pytest.raises(ModelUnavailable, match=r"Cannot write .*file/models"):
        fetch_models()


def test_a_server_gets_plain_text_in_small_batches_and_no_one_elses_key(embedder, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-openai")
    embedder.reshape = lambda vectors: vectors * 7
    texts = [f"text {number}" for number in range(23)]
    assert np.linalg.norm(embed_texts(texts), axis=1) == pytest.approx(np.ones(23), abs=1e-4)
    assert [request["input"] for request in embedder.requests] == [texts[:10], texts[10:20], texts[20:]]
    request = embedder.requests[0]
    assert request["encoding_format"] == "float"
    assert "dimensions" not in request
    assert "meant-for-openai" not in request["key"]


def test_dimensions_are_sent_checked_and_part_of_the_name(embedder, settings):
    name, settings.EMBED_DIMENSIONS = embedder_name(), 64
    with pytest.raises(EmbedderError, match="sent 384 dimensions"):
        embed_query("text")
    assert embedder.requests[0]["dimensions"] == 64
    assert embedder_name() != name


@pytest.mark.parametrize(
    "reshape",
    [
        lambda vectors: vectors[:1],
        lambda vectors: vectors * 0,
        lambda vectors: vectors * np.nan,
        lambda vectors: [vectors[0], vectors[1][:5]],
        lambda vectors: [[], []],
    ],
)
def test_a_malformed_reply_is_an_error(embedder, reshape):
    embedder.reshape = reshape
    with pytest.raises(EmbedderError):
        embed_texts(["one", "two"])


def test_a_failure_is_not_retried_and_does_not_quote_the_text(embedder):
    embedder.status = lambda texts: 429
    with pytest.raises(EmbedderError) as raised:
        embed_query("my private words")
    assert str(raised.value) == "The embedding server failed (HTTP 429)."
    assert raised.value.__suppress_context__
    assert len(embedder.requests) == 1
