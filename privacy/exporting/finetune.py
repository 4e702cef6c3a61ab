"""Chats in OpenAI's fine-tuning layout. Even allowed types are masked: a trained model cannot forget."""

import json
from collections import deque
from collections.abc import Iterator

from memories.models import Conversation, Message
from memories.redaction import mask
from memories.vaults.access import Access
from privacy.exporting.paging import walk

_MAX_TURNS_BEFORE_A_REPLY = 100


def write_finetune(access: Access) -> Iterator[str]:
    for conversation in walk(access.conversations().filter(temporary=False)):
        count = 0
        for count, message in enumerate(_answered_turns(conversation), 1):
            turn = {"role": message.role, "content": mask(message.content).text}
            yield ('{"messages": [' if count == 1 else ", ") + json.dumps(turn, ensure_ascii=False)
        if count:
            yield "]}\n"


def _answered_turns(conversation: Conversation) -> Iterator[Message]:
    """Returns whole exchanges only. A reply to a message that is left out would give that message away."""
    asked = deque[Message](maxlen=_MAX_TURNS_BEFORE_A_REPLY)
    answering = withheld = False
    for message in walk(conversation.messages.filter(role__in=("user", "assistant")), "position"):
        hidden = message.sealed or message.off_record or message.state != Message.State.COMPLETE
        if message.role == Message.Role.USER:
            withheld = hidden or (withheld and not answering)
            answering = False
            if not hidden:
                asked.append(message)
            continue
        if hidden or withheld:
            asked.clear()
            withheld = True
        elif asked or answering:
            while asked:
                yield asked.popleft()
            yield message
        else:
            continue  # a greeting that nobody asked for
        answering = True
