"""Stores another product's conversations, through the same write path as a live chat."""

from memories.models import Conversation
from memories.vaults.access import Access
from memories.vaults.times import checked_time
from memories.writing.conversations import start_conversation
from memories.writing.messages import NewMessage, add_messages
from privacy.importing.counting import count_masked, count_skipped
from privacy.importing.records import Chat, ImportedTurn
from privacy.models import Import


def store_chat(access: Access, record: Import, chat: Chat) -> None:
    conversation = access.conversations().filter(space=access.space, external_id=chat.external_id).first()
    if conversation is None:
        conversation = start_conversation(
            access, chat.title, external_id=chat.external_id, created_at=chat.created_at
        )
        record.conversations += 1
    new = [
        NewMessage(turn.role, turn.content, created_at=turn.created_at)
        for index, turn in enumerate(chat.turns, chat.start)
        if _is_new(access, conversation, turn, index)
    ]
    count_skipped(record, "repeat", chat.place, len(chat.turns) - len(new))
    if new:
        stored = add_messages(access, conversation, new, bulk=True)
        record.messages += len(stored)
        count_masked(record, (type for message in stored for type in message.masked))


def _is_new(access: Access, conversation: Conversation, turn: ImportedTurn, index: int) -> bool:
    """Judges by how far the conversation has got, so that a message deleted since does not come back."""
    if index >= conversation.last_position:
        return True
    said_at = turn.created_at and checked_time(access.vault, turn.created_at, "created_at")
    return said_at is not None and said_at > conversation.updated_at
