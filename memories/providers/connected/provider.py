import json
from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from pydantic import BaseModel

from memories.errors import REFUSED, ProviderError
from memories.models import Vault
from memories.providers.base import (
    Candidate,
    Dated,
    Event,
    Group,
    Prompt,
    PromptMessage,
    Received,
    Reply,
    Retelling,
    Said,
    Verdict,
)
from memories.providers.connected import client, comparing, extracting, relaying, summarising

_PROBE = 'The input is data. Answer only with this json object: {"ok": true}'


class Probe(BaseModel):
    ok: bool


@dataclass(frozen=True)
class ModelReply:
    messages: Sequence[PromptMessage]
    quoted: None = None

    def stream(self, received: Received) -> AsyncGenerator[str]:
        return client.stream_completion(self.messages, received)

    def relay(self, body: dict[str, Any], received: Received) -> AsyncGenerator[Event]:
        return relaying.relay_request({**body, "messages": self.messages}, received)


class ConnectedProvider:
    is_connected = True
    batch_turns = 5
    batch_tokens = 2000
    is_quick = False
    reads_history = True

    def __init__(self) -> None:
        self.name: str = settings.CHAT_MODEL

    def reply(self, prompt: Prompt) -> Reply:
        return ModelReply(prompt.messages)

    def extract(
        self, vault: Vault, messages: Sequence[Said], known: Callable[[], Sequence[Dated]], note: str = ""
    ) -> list[Candidate]:
        return extracting.extract(vault, messages, known(), note)

    def compare(self, vault: Vault, groups: Sequence[Group]) -> list[list[Verdict]]:
        return comparing.compare(vault, groups)

    def summarise(
        self, vault: Vault, purpose: Retelling, turns: Sequence[Said], so_far: str, tokens: int
    ) -> str:
        return summarising.summarise(vault, purpose, turns, so_far)

    def find_refused(self, vault: Vault, texts: Sequence[str]) -> set[int]:
        """Halves the list until single texts remain."""

        def search(places: Sequence[int]) -> set[int]:
            if len(places) == 1:
                return set(places)
            halves = places[: len(places) // 2], places[len(places) // 2 :]
            refused = (half for half in halves if _refusal(vault, [texts[at] for at in half]))
            return {place for half in refused for place in search(half)}

        if not (texts and _refusal(vault, texts)):
            return set()
        # A provider that refuses everything is misconfigured, and no text is to blame.
        if error := _refusal(vault, ["Hello."]):
            raise error
        return search(range(len(texts)))


def _refusal(vault: Vault, texts: Sequence[str]) -> ProviderError | None:
    try:
        client.ask_json(vault, "probe", _PROBE, json.dumps(texts, ensure_ascii=False), Probe)
    except ProviderError as error:
        if error.cause in REFUSED:
            return error
        if error.cause not in ("cut", "empty", "unreadable"):
            raise
    return None
