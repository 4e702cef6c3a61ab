"""Holds what summaries and journal notes share: finding the turns worth telling, and having them retold."""

from dataclasses import replace

from memories.errors import REFUSED, ProviderError
from memories.language.cues import is_small_talk
from memories.language.retelling import pick_sentences, told_sentences
from memories.language.tokens import clip, count_tokens
from memories.models import Conversation, Message
from memories.models.conversations import MessageQuerySet
from memories.providers.base import Provider, Retelling, Said
from memories.providers.local.tagging import holds_fact
from memories.providers.said import as_said
from memories.redaction import mask
from memories.vaults.access import Access
from memories.writing.set_aside import set_aside_refused

_BATCH_MESSAGES = 200
_BATCH_TOKENS = 2500
_TURN_TOKENS = 250
_CHATTER_TOKENS = 20

Turns = dict[Message, Said]


def read_turns(access: Access, provider: Provider, messages: MessageQuerySet, end: int) -> tuple[Turns, int]:
    """Returns as much as one call can take, without small talk, and the position that it reaches."""
    turns, room, skipped = Turns(), _BATCH_TOKENS, -1
    readable = messages.on_record().filter(position__lte=end).exclude(refused_by=provider.name)
    batch = list(readable.order_by("position")[:_BATCH_MESSAGES])
    for message in batch:
        if room <= 0:
            return turns, message.position - 1
        said = as_said(access, message)
        if is_small_talk(said.text) or (
            message.role != Message.Role.USER and skipped == message.position - 1
        ):
            skipped = message.position
            continue
        turns[message] = replace(said, text=clip(said.text, _TURN_TOKENS))
        room -= count_tokens(turns[message].text)
    return turns, batch[-1].position if len(batch) == _BATCH_MESSAGES else end


def is_chatter(turns: Turns) -> bool:
    """Short exchanges with no fact or decision in them are worth neither a model call nor a note."""
    by_user = {message: said for message, said in turns.items() if said.role == Message.Role.USER}
    for message, said in turns.items():
        if count_tokens(said.text) > (_CHATTER_TOKENS if message in by_user else 4 * _CHATTER_TOKENS):
            return False
    return not any(message.important or holds_fact(said.text) for message, said in by_user.items())


def retell(
    access: Access,
    provider: Provider,
    purpose: Retelling,
    turns: Turns,
    conversation: Conversation,
    tokens: int,
) -> str | None:
    """Returns None after setting aside a text that the provider refuses, so that the job reads the turns again."""
    so_far = conversation.summary if purpose == "summarise" else ""
    try:
        text = provider.summarise(access.vault, purpose, list(turns.values()), so_far, tokens)
    except ProviderError as error:
        if error.cause not in REFUSED:
            raise
        if set_aside_refused(access, provider, [*turns, *([conversation] if so_far else [])], error.cause):
            return None
        return append_sentences(so_far, turns, tokens)
    return clip(mask(text, access.vault.allowed_types).text, tokens)


def append_sentences(so_far: str, turns: Turns, tokens: int) -> str:
    """Retells with no call: adds those of the user's own sentences that fit."""
    told = told_sentences(
        (said.speaker, said.text) for said in turns.values() if said.role == Message.Role.USER
    )
    return f"{so_far}\n{pick_sentences(told, tokens - count_tokens(so_far), holds_fact)}".strip()
