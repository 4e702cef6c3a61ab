"""The chat model: any server that speaks OpenAI's protocol.

Retrying is left to the caller, a job or a person, so that there is one layer of it. A provider's own
error text can quote the prompt, so only a cause from `memories.errors.CAUSES` leaves this module.
"""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

from django.conf import settings
from pydantic import BaseModel

from memories.errors import ProviderError
from memories.language.text import clean
from memories.language.tokens import count_tokens
from memories.models import Vault
from memories.providers.answers import ThinkingFilter, parse_answer
from memories.providers.failures import as_provider_error
from memories.tallies import tally

if TYPE_CHECKING:
    from langchain_openai import ChatOpenAI

Answer = TypeVar("Answer", bound=BaseModel)


class Turn(TypedDict):
    role: str
    content: str


@dataclass
class Usage:
    """As the provider reports it, else estimated."""

    tokens_in: int = 0
    tokens_out: int = 0


def is_connected() -> bool:
    return bool(settings.CHAT_URL)


def chat_model(*, background: bool = False) -> "ChatOpenAI":
    name = (background and settings.BACKGROUND_MODEL) or settings.CHAT_MODEL
    return _model(settings.CHAT_URL, settings.CHAT_KEY, name, settings.PROVIDER_TIMEOUT, _running_loop())


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


# An async client's connections belong to the loop that opened them, so each loop has its own model.
@lru_cache(maxsize=4)
def _model(
    url: str, key: str, name: str, timeout: int, loop: asyncio.AbstractEventLoop | None
) -> "ChatOpenAI":
    # Imported here: it takes seconds, and local mode never needs it.
    import langsmith
    from langchain_openai import ChatOpenAI
    from openai import DefaultAsyncHttpxClient
    from pydantic import SecretStr

    langsmith.configure(enabled=False)
    return ChatOpenAI(
        base_url=url,
        # With no key, the library would send OPENAI_API_KEY to this URL.
        api_key=SecretStr(key or "unused"),
        model=name,
        timeout=timeout,
        max_retries=0,
        use_responses_api=False,
        stream_usage=True,
        http_async_client=DefaultAsyncHttpxClient(),
    )


async def stream_reply(messages: Sequence[Turn], usage: Usage | None = None) -> AsyncGenerator[str]:
    """Yields the reply piece by piece, and raises unless the provider says that it has finished."""
    usage = usage or Usage()
    usage.tokens_in = sum(count_tokens(message["content"]) for message in messages)
    thinking, finish, spoke = ThinkingFilter(), None, False
    chunks: Any = chat_model().astream(_pairs(messages), extra_body=settings.CHAT_EXTRA_BODY or None)
    with as_provider_error():
        async with aclosing(chunks):
            async for chunk in chunks:
                finish = chunk.response_metadata.get("finish_reason") or finish
                usage.tokens_out += bool(chunk.text)
                if reported := chunk.usage_metadata:
                    usage.tokens_in, usage.tokens_out = reported["input_tokens"], reported["output_tokens"]
                if piece := thinking.feed(clean(chunk.text)):
                    spoke = True
                    yield piece
    if piece := thinking.finish():
        yield piece
    if finish in (None, "length", "content_filter"):
        raise ProviderError("cut")
    if not (spoke or piece):
        raise ProviderError("empty")


def ask_json(vault: Vault | None, purpose: str, instructions: str, data: str, shape: type[Answer]) -> Answer:
    """One background call, counted for the vault. Call it outside any transaction.

    The instructions must hold the word "json" and describe the shape: JSON mode adds neither.
    """
    usage, cause = Usage(count_tokens(instructions) + count_tokens(data)), ""
    try:
        with as_provider_error():
            # Passed in the body because, as an argument, it makes the library parse and repair the answer.
            body = {"response_format": {"type": "json_object"}, **settings.BACKGROUND_EXTRA_BODY}
            answer = chat_model(background=True).invoke(
                [("system", instructions), ("user", data)], extra_body=body
            )
        reported = answer.usage_metadata
        usage.tokens_out = reported["output_tokens"] if reported else count_tokens(answer.text)
        usage.tokens_in = reported["input_tokens"] if reported else usage.tokens_in
        if answer.response_metadata.get("finish_reason") == "length":
            raise ProviderError("cut")
        return parse_answer(answer.text, shape)
    except ProviderError as error:
        cause = error.cause
        raise
    finally:
        if vault:
            count_call(vault, purpose, usage, cause)


def count_call(vault: Vault, purpose: str, usage: Usage, cause: str = "") -> None:
    counts = {f"calls.{purpose}": 1, "tokens.in": usage.tokens_in, "tokens.out": usage.tokens_out}
    tally(vault, {**counts, f"errors.{cause}": int(bool(cause))})


def _pairs(messages: Sequence[Turn]) -> list[tuple[str, str]]:
    return [(message["role"], message["content"]) for message in messages]
