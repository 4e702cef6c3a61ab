"""Has summaries and journal notes written again, once something in them must go. Call under the vault's lock."""

from collections import Counter
from collections.abc import Iterable, Sequence

from memories import jobs
from memories.models import Conversation, Job, JournalNote, Message, Passage, Recall, Vault


def rewrite_retellings(vault: Vault, messages: Sequence[Message]) -> None:
    """Takes the summaries and notes that cover these messages."""
    for message in messages:
        at = message.position
        summaries = Conversation.objects.filter(id=message.conversation_id, summarised_to__gte=at)
        notes = JournalNote.objects.filter(
            conversation=message.conversation_id, first_position__lte=at, last_position__gte=at
        )
        rewrite(vault, summaries, list(notes))


def rewrite(vault: Vault, summaries: Iterable[Conversation], notes: Sequence[JournalNote]) -> Counter[str]:
    """Returns the rows that it removed, by table."""
    for conversation in summaries:
        Conversation.objects.filter(id=conversation.id).update(summary="", summarised_to=0)
        jobs.schedule(vault, Job.Kind.SUMMARISE, conversation.id)
    for note in notes:
        JournalNote.objects.filter(id=note.id).update(text="")
        jobs.schedule(vault, Job.Kind.JOURNAL, note.conversation_id)
    counts = {
        model.__name__.lower(): model.objects.filter(note__in=notes).delete()[0]
        for model in (Passage, Recall)
    }
    return +Counter(counts)
