"""Writes the dated note that is appended when a conversation goes quiet."""

from memories.learning.digest import Turns, is_chatter, read_turns, retell
from memories.learning.learn import job_conversation
from memories.models import Conversation, Job, JournalNote, Message
from memories.providers.choice import provider_for
from memories.recall.indexing import store_passages, try_embedding
from memories.vaults.locking import unless_erased
from memories.vaults.owners import vault_access

NOTE_TOKENS = 120


def write_note(job: Job) -> bool:
    conversation = job_conversation(job)
    if conversation is None:
        return False
    # An erasure empties the notes that it touches; they are written again from what remains.
    note = conversation.notes.filter(text="").first() or _next_note(conversation)
    if note is None:
        return False
    access, provider = vault_access(job.vault), provider_for(conversation.space)
    covered = conversation.messages.filter(position__gte=note.first_position)
    turns, note.last_position = read_turns(access, provider, covered, note.last_position)
    turns = _first_day(turns, note)
    text = "" if is_chatter(turns) else retell(access, provider, "journal", turns, conversation, NOTE_TOKENS)
    if text is None:
        return True
    note.text = text
    vectors = try_embedding([note.text] if note.text else [])
    with unless_erased(job.vault):
        if note.text:
            note.created_at = list(turns)[-1].created_at
            note.save()
            store_passages(note, [note.text], vectors)
        else:
            JournalNote.objects.filter(id=note.id).delete()
        reached = max(conversation.journalled_to, note.last_position)
        Conversation.objects.filter(id=conversation.id).update(journalled_to=reached)
    return reached < conversation.last_position or conversation.notes.filter(text="").exists()


def _next_note(conversation: Conversation) -> JournalNote | None:
    if conversation.journalled_to >= conversation.last_position:
        return None
    return JournalNote(
        vault_id=conversation.vault_id,
        space=conversation.space,
        conversation=conversation,
        first_position=conversation.journalled_to + 1,
        last_position=conversation.last_position,
    )


def _first_day(turns: Turns, note: JournalNote) -> Turns:
    """A note has one date, so it ends where the user speaks on another day."""
    days = [said.said_at.date() for said in turns.values()]
    for message, day in zip(turns, days, strict=True):
        if day != days[0] and message.role == Message.Role.USER:
            note.last_position = message.position - 1
            return {each: said for each, said in turns.items() if each.position < message.position}
    return turns
