"""Records which entities a memory or a message names. The local model finds the names, with either provider."""

import uuid
from collections.abc import Sequence
from uuid import UUID

from memories.fence import fenced
from memories.language.statements import ALIAS
from memories.language.text import fingerprint
from memories.language.voice import without_injected
from memories.models import Job, Memory, Mention, Message
from memories.providers.local.tagging import Stretch, tag, try_tagging
from memories.redaction import mask

_MAX_NAME = 100
_MAX_NAMES = 20
# Names further into a message are in pasted material, not in what the person says.
_MAX_TEXT = 2000
_BATCH = 40


def entity_id(vault_id: UUID, name: str) -> UUID:
    return uuid.uuid5(vault_id, fingerprint(name))


def find_names(text: str) -> list[Stretch]:
    return try_tagging(text).names


def note_memory(memory: Memory, names: Sequence[Stretch]) -> None:
    found = _mentions(memory.vault_id, names)
    for part, name in ((Mention.Part.SUBJECT, memory.subject), (Mention.Part.OBJECT, memory.object)):
        entity = entity_id(memory.vault_id, name)
        if name and memory.relation == ALIAS:
            found.setdefault(entity, Mention(entity=entity, name=name[:_MAX_NAME], kind=Mention.Kind.THING))
        if entity in found:
            found[entity].part = part
    for mention in found.values():
        mention.vault_id, mention.memory = memory.vault_id, memory
    Mention.objects.bulk_create(found.values())


def name_messages(job: Job) -> bool:
    waiting = Message.objects.filter(vault=job.vault, to_name=True)
    batch = list(waiting.order_by("-created_at")[:_BATCH])
    names = {
        message: tag(mask(without_injected(message.unexpired_content)[:_MAX_TEXT]).text).names
        for message in batch
        if message.is_on_record
    }
    with fenced(job.vault):
        # Retention or a refusal may have taken some meanwhile.
        kept = set(Message.objects.on_record().filter(id__in=[each.id for each in names]).only("created_at"))
        Mention.objects.filter(message__in=kept).delete()
        mentions = []
        for message in kept:
            for mention in _mentions(job.vault_id, names[message]).values():
                mention.vault_id, mention.message, mention.created_at = (
                    job.vault_id,
                    message,
                    message.created_at,
                )
                mentions.append(mention)
        Mention.objects.bulk_create(mentions)
        waiting.filter(id__in=[message.id for message in batch]).update(to_name=False)
    return waiting.exists()


def _mentions(vault_id: UUID, names: Sequence[Stretch]) -> dict[UUID, Mention]:
    by_entity = {entity_id(vault_id, name.text): name for name in names[:_MAX_NAMES] if "[" not in name.text}
    return {
        entity: Mention(entity=entity, name=name.text[:_MAX_NAME], kind=name.label)
        for entity, name in by_entity.items()
    }
