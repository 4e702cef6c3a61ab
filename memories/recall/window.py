"""Finds the conversation's own turns: the buffer or its window, and what matters from before it."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from memories.language.cues import is_important
from memories.language.text import sentences
from memories.language.tokens import MESSAGE_OVERHEAD, clip, count_tokens
from memories.language.voice import without_injected
from memories.models import Conversation, Message
from memories.providers.base import PromptMessage
from memories.recall.outdated import Outdated, mark

_IMPORTANT_EACH_END = 15
_IMPORTANT_TOKENS = 200
# Shorter than this, a cut message says too little to be worth its place.
_LEAST_CUT = 20


def recent_messages(conversation: Conversation, before: int, room: int) -> list[Message]:
    """Returns the whole buffer if it fits in `room`, else the window. Oldest first."""
    usable = conversation.messages.usable().filter(position__lt=before).order_by("-position")
    if conversation.tokens <= room:
        return list(usable)[::-1]
    return list(usable[: 2 * conversation.space.window_turns])[::-1]


def fit_turns(messages: Sequence[Message], outdated: list[Outdated], room: int) -> list[tuple[Message, str]]:
    """Returns the latest that fit, each with the text to show. One too long for the room is cut rather than skipped."""
    fitted: list[tuple[Message, str]] = []
    for message in reversed(messages):
        text = mark(message.unexpired_content, outdated, message.conversation_id, message.created_at)
        text = f"{message.name}: {text}" if message.name else text
        room -= MESSAGE_OVERHEAD
        if (cost := count_tokens(text)) > room:
            # Half, when it is a reply, so that the question before it has room too.
            share = room // 2 if message.role == Message.Role.ASSISTANT else room
            if share < _LEAST_CUT or len(fitted) > 1:
                break
            text = clip(text, share)
            cost = count_tokens(text)
        room -= cost
        fitted.append((message, text))
    return fitted[::-1]


def alternating(turns: Iterable[PromptMessage]) -> list[PromptMessage]:
    """Some chat templates refuse two turns in a row from one role, as after a failed reply."""
    merged: list[PromptMessage] = []
    for turn in turns:
        if merged and merged[-1]["role"] == turn["role"]:
            merged[-1] = PromptMessage(
                role=turn["role"], content=f"{merged[-1]['content']}\n\n{turn['content']}"
            )
        else:
            merged.append(turn)
    return merged


def important_messages(conversation: Conversation, before: int) -> list[Message]:
    """Takes from both ends in turn: requirements tend to come first, and decisions last."""
    important = conversation.messages.on_record().filter(important=True, position__lt=before)
    ends = (important.order_by(order)[:_IMPORTANT_EACH_END] for order in ("position", "-position"))
    return list(dict.fromkeys(message for pair in zip_longest(*ends) for message in pair if message))


def important_words(message: Message) -> str:
    text = without_injected(message.unexpired_content)
    if message.tokens <= _IMPORTANT_TOKENS:
        return text
    kept = [sentence.strip() for sentence in sentences(text) if is_important(sentence)]
    return clip(" … ".join(kept) or text, _IMPORTANT_TOKENS)
