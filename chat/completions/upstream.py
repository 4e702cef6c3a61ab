"""The call to the provider. Its answer stays plain JSON, so that fields unknown to us reach the client."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings

from chat.completions.history import Sent, spoken_text, text_of
from memories.errors import ProviderError
from memories.language.text import clean
from memories.language.tokens import count_tokens
from memories.providers import chat
from memories.providers.failures import as_provider_error

Event = dict[str, Any]


@dataclass
class Answer:
    """What has come so far of the provider's first choice."""

    pieces: list[str] = field(default_factory=list)
    finish: str | None = None
    reported: chat.Usage | None = None

    def add(self, event: Event) -> None:
        usage = event.get("usage") or {}
        counts = [usage.get("prompt_tokens"), usage.get("completion_tokens")]
        if all(type(count) is int and count >= 0 for count in counts):
            self.reported = chat.Usage(usage["prompt_tokens"], usage["completion_tokens"])
        for choice in event.get("choices") or []:
            if not choice.get("index"):
                self.pieces.append(text_of(choice.get("delta") or choice.get("message") or {}))
                self.finish = choice.get("finish_reason") or self.finish

    @property
    def text(self) -> str:
        return spoken_text({"role": "assistant", "content": clean("".join(self.pieces))})

    def usage(self, prompt: list[Sent]) -> chat.Usage:
        if self.reported:
            return self.reported
        return chat.Usage(
            sum(count_tokens(text_of(sent)) for sent in prompt), count_tokens("".join(self.pieces))
        )


async def call_provider(body: Sent, answer: Answer) -> AsyncGenerator[Event]:
    """Yields a stream's chunks, or the one completion. Raises unless the provider says that it has finished."""
    # The operator chooses the model, and pays for it. Clients often name one that only their old provider has.
    body = {**settings.CHAT_EXTRA_BODY, **body, "model": settings.CHAT_MODEL}
    client = chat.chat_model().root_async_client
    from openai import AsyncStream  # Here, since local mode never needs the library.

    with as_provider_error():
        if not body.get("stream"):
            completion = await client.post("/chat/completions", body=body, cast_to=object)
            answer.add(completion)
            if not completion.get("choices"):
                raise ProviderError("empty")
            answer.finish = answer.finish or "stop"
            yield completion
            return
        body["stream_options"] = {**(body.get("stream_options") or {}), "include_usage": True}
        chunks = await client.post(
            "/chat/completions", body=body, cast_to=object, stream=True, stream_cls=AsyncStream[object]
        )
        async with chunks:
            async for chunk in chunks:
                answer.add(chunk)
                yield chunk
    if answer.finish is None:
        raise ProviderError("cut")
