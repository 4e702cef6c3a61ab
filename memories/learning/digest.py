"""What summaries and journal notes share: the turns worth telling, and a retelling that needs no model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from memories.access import Access
from memories.language.terms import terms
from memories.language.text import fingerprint, one_line, sentences
from memories.language.tokens import clip, count_tokens
from memories.learning import local
from memories.models import Message
from memories.models.conversations import MessageQuerySet
from memories.redaction import mask

_BATCH_MESSAGES = 200
_BATCH_TOKENS = 2500
_TURN_TOKENS = 250
_SENTENCE_TOKENS = 60
_CHATTER_TOKENS = 20


@dataclass(frozen=True)
class Said:
    message: Message
    text: str


def read_turns(access: Access, messages: MessageQuerySet, end: int) -> tuple[list[Said], int]:
    """As much as one call can take, masked and without small talk, and the position that it reaches."""
    turns, room, skipped = list[Said](), _BATCH_TOKENS, -1
    batch = list(messages.on_record().filter(position__lte=end).order_by("position")[:_BATCH_MESSAGES])
    for message in batch:
        if room <= 0:
            return turns, message.position - 1
        if local.is_small_talk(message.content) or (
            message.role != Message.Role.USER and skipped == message.position - 1
        ):
            skipped = message.position
            continue
        turns.append(
            Said(message, clip(mask(message.content, access.vault.allowed_types).text, _TURN_TOKENS))
        )
        room -= count_tokens(turns[-1].text)
    return turns, batch[-1].position if len(batch) == _BATCH_MESSAGES else end


def is_chatter(turns: Sequence[Said]) -> bool:
    """Short exchanges with no fact or decision in them are worth neither a model call nor a note."""
    for turn in turns:
        by_user = turn.message.role == Message.Role.USER
        if count_tokens(turn.text) > (_CHATTER_TOKENS if by_user else 4 * _CHATTER_TOKENS):
            return False
        if by_user and (turn.message.important or local.looks_like_fact(turn.text)):
            return False
    return True


def as_json(turns: Sequence[Said], **other: str) -> str:
    told = [{turn.message.name or turn.message.role: turn.text} for turn in turns]
    return json.dumps({**other, "turns": told}, ensure_ascii=False)


def user_sentences(turns: Sequence[Said]) -> list[str]:
    return [
        f"{turn.message.name}: {sentence}" if turn.message.name else sentence
        for turn in turns
        if turn.message.role == Message.Role.USER
        for sentence in map(one_line, sentences(turn.text))
        if sentence and not local.is_small_talk(sentence)
    ]


def pick_sentences(candidates: Sequence[str], tokens: int) -> str:
    """The sentences that say the most for their length, in their own order, one a line."""
    left = list({fingerprint(each): clip(each, _SENTENCE_TOKENS) for each in candidates}.values())
    order = {sentence: place for place, sentence in enumerate(left)}
    facts = {each: (_weight(each), set(terms(each)), count_tokens(each) + 1) for each in left}
    chosen, covered = list[str](), set[str]()
    while left := [each for each in left if facts[each][2] <= tokens and facts[each][1] - covered]:
        best = max(
            left, key=lambda each: facts[each][0] * len(facts[each][1] - covered) / (facts[each][2] + 8)
        )
        chosen.append(best)
        covered |= facts[best][1]
        tokens -= facts[best][2]
    return "\n".join(sorted(chosen, key=order.__getitem__))


def _weight(sentence: str) -> float:
    if local.is_important(sentence):
        return 4
    return 0.7 if local.is_question(sentence) else 2 if local.looks_like_fact(sentence) else 1
