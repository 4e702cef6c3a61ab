"""Finds the names in stored messages, with the local model whichever provider is in use."""

from memories.language.voice import without_injected
from memories.models import Job, Mention, Message
from memories.providers.local.tagging import tag
from memories.redaction import mask
from memories.vaults.locking import unless_erased
from memories.writing.mentions import mentions_of

# Names further into a message are in pasted material, not in what the person says.
_MAX_TEXT = 2000
_BATCH = 40


def name_messages(job: Job) -> bool:
    waiting = Message.objects.filter(vault=job.vault, to_name=True)
    batch = list(waiting.order_by("-created_at")[:_BATCH])
    names = {
        message: tag(mask(without_injected(message.unexpired_content)[:_MAX_TEXT]).text).names
        for message in batch
        if message.is_on_record
    }
    with unless_erased(job.vault):
        # Retention or a refusal may have taken some meanwhile.
        kept = set(Message.objects.on_record().filter(id__in=[each.id for each in names]).only("created_at"))
        Mention.objects.filter(message__in=kept).delete()
        mentions = []
        for message in kept:
            for mention in mentions_of(job.vault_id, names[message]).values():
                mention.message, mention.created_at = message, message.created_at
                mentions.append(mention)
        Mention.objects.bulk_create(mentions)
        waiting.filter(id__in=[message.id for message in batch]).update(to_name=False)
    return waiting.exists()
