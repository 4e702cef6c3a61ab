"""Sets aside the texts that a provider refuses, so that one of them blocks nothing else.

A record names the model that refused it. It stays in the vault, in search and in reach of any other model.
"""

from collections.abc import Sequence

from memories.models import Conversation, Job, JournalNote, Memory, Message, Vault
from memories.providers.base import Provider
from memories.providers.said import as_said
from memories.vaults.access import Access
from memories.vaults.locking import unless_erased
from memories.writing.invalidation import rewrite

# A conversation stands for its summary.
Sent = Memory | Message | JournalNote | Conversation


def set_aside_refused(access: Access, provider: Provider, records: Sequence[Sent], cause: str) -> bool:
    """Takes the records that a refused request held. Returns whether any of them was to blame."""
    places = provider.find_refused(access.vault, [_text(access, record) for record in records])
    refused = [records[place] for place in places]
    ids = [record.id for record in refused]
    with unless_erased(access.vault) as vault:
        Memory.objects.filter(vault=vault, id__in=ids).update(refused_by=provider.name)
        Message.objects.filter(vault=vault, id__in=ids).update(refused_by=provider.name)
        # A memory's source has the same words.
        Message.objects.filter(vault=vault, sources__memory__in=ids).update(refused_by=provider.name)
        waiting = Message.objects.filter(
            refused_by=provider.name, learning=Message.Learning.WAITING, vault=vault
        )
        postpone_learning(vault, list(waiting), cause)
        summaries = [record for record in refused if isinstance(record, Conversation)]
        rewrite(vault, summaries, [record for record in refused if isinstance(record, JournalNote)])
    return bool(refused)


def postpone_learning(vault: Vault, messages: Sequence[Message], cause: str) -> None:
    """The messages become a failed job of their own, which the owner sees and can retry."""
    with unless_erased(vault):
        Message.objects.filter(id__in=[each.id for each in messages]).update(
            learning=Message.Learning.SET_ASIDE
        )
        for conversation in {message.conversation_id for message in messages}:
            failure = {"failed": True, "cause": cause, "attempts": 1, "due_at": None}
            Job.objects.update_or_create(
                vault=vault, kind=Job.Kind.RELEARN, subject=conversation, defaults=failure
            )


def _text(access: Access, record: Sent) -> str:
    if isinstance(record, Message):
        return as_said(access, record).text
    return record.summary if isinstance(record, Conversation) else record.text
