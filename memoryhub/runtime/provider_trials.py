"""Runs the doctor's trials of the embedder and the chat model. Import this only once Django is set up."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from pydantic import BaseModel

from memories.errors import EmbedderError, ProviderError
from memories.providers.base import Received
from memories.providers.connected.client import ask_json, chat_model, stream_completion
from memories.providers.connected.failures import as_provider_error
from memories.providers.embedding import embed_query, embedder_name
from memories.providers.local.tagging import tag
from memoryhub.runtime.errors import Problem

CURES = {
    "unreachable": "Start it, or correct MEMORYHUB_CHAT_URL.",
    "timeout": "Raise MEMORYHUB_PROVIDER_TIMEOUT, or choose a faster model.",
    "rate_limited": "Check the account's quota and balance.",
    "provider_fault": "See the provider's own log or status page.",
    "unauthorised": "Correct MEMORYHUB_CHAT_KEY.",
    "unknown_model": "Check MEMORYHUB_CHAT_MODEL, and that MEMORYHUB_CHAT_URL ends in /v1.",
}
OTHER_CURE = "PromptMessage the model's thinking off with MEMORYHUB_{}_EXTRA_BODY, or choose another model."


class Found(BaseModel):
    city: str


def try_embedder() -> str:

    try:
        return f"{embedder_name()}, {len(embed_query('A short test.'))} dimensions."
    except EmbedderError as error:
        cure = " Check MEMORYHUB_EMBED_URL, _EMBED_MODEL and _EMBED_KEY." if settings.EMBED_URL else ""
        raise Problem(f"{error}{cure}") from error


def try_local_model() -> str:
    try:
        tag("I moved to Lisbon last spring.")
    except ProviderError as error:
        raise Problem(
            "It is not installed. Start `memoryhub serve` where it can download its base."
        ) from error
    return "It reads a message."


@contextmanager
def _asking_provider(extra_body: str) -> Iterator[None]:

    try:
        with as_provider_error():
            yield
    except ProviderError as error:
        raise Problem(f"{error} {CURES.get(error.cause, OTHER_CURE.format(extra_body))}") from error


def try_reply() -> str:

    with _asking_provider("BACKGROUND"):
        model = chat_model(background=True)
        if not model.invoke("Say hello.", extra_body=settings.BACKGROUND_EXTRA_BODY or None).text.strip():
            raise ProviderError("empty")
    return f"{model.model_name} answers."


def try_stream() -> str:

    async def count_pieces() -> int:
        pieces = stream_completion([{"role": "user", "content": "Count to five."}], Received())
        return len([piece async for piece in pieces])

    with _asking_provider("CHAT"):
        return f"A reply came whole, in {asyncio.run(count_pieces())} pieces."


def try_extraction() -> str:

    instructions = 'Name the city that the text mentions. Answer only with json: {"city": "..."}'
    with _asking_provider("BACKGROUND"):
        found = ask_json(None, "doctor", instructions, "I moved to Lisbon last spring.", Found)
    if "lisbon" not in found.city.lower():
        raise Problem(
            "The model wrote JSON, but missed a plain fact. Set MEMORYHUB_BACKGROUND_MODEL to a stronger one."
        )
    return "The model found a fact and wrote it as JSON."
