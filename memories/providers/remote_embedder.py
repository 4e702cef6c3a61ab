"""Embeddings from an OpenAI-compatible server."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from django.conf import settings
from pydantic import SecretStr

if TYPE_CHECKING:
    from langchain_openai import OpenAIEmbeddings

# Some servers refuse input past 512 tokens. Passages are shorter than this; only a query can be cut.
MAX_CHARACTERS = 1000


def request_vectors(texts: Sequence[str], timeout: float) -> list[list[float]]:
    """Makes one request. The reply is unchecked."""
    client = _connect(
        settings.EMBED_URL, settings.EMBED_MODEL, settings.EMBED_KEY, settings.EMBED_DIMENSIONS, timeout
    )
    # OpenAI refuses an empty string.
    inputs = [text[:MAX_CHARACTERS].strip() or "." for text in texts]
    return client.embed_documents(inputs, chunk_size=len(inputs), encoding_format="float")


@lru_cache(maxsize=4)
def _connect(url: str, model: str, key: str, dimensions: int | None, timeout: float) -> "OpenAIEmbeddings":
    # Imported here because it takes seconds and local mode never needs it.
    from langchain_openai import OpenAIEmbeddings

    return OpenAIEmbeddings(
        openai_api_base=url,
        model=model,
        openai_api_key=SecretStr(key or "none"),  # With no key, OPENAI_API_KEY would be sent to this URL.
        dimensions=dimensions,
        request_timeout=timeout,
        max_retries=0,  # The job runner is the one layer that retries.
        check_embedding_ctx_length=False,  # Else it downloads a tiktoken file and sends token arrays.
    )
