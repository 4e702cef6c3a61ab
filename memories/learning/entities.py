"""Recording which entities a memory or a message names."""

import uuid
from collections.abc import Iterable
from uuid import UUID

from memories.language.statements import ALIAS, USER
from memories.language.text import fingerprint
from memories.learning import local
from memories.models import Memory, Mention, Message
from memories.redaction import mask

_MAX_NAME = 100
_MAX_NAMES = 20
# Names further into a message are in pasted material, not in what the person says.
_MAX_TEXT = 2000


def entity_id(vault_id: UUID, name: str) -> UUID:
    return uuid.uuid5(vault_id, fingerprint(name))


def note_memory(memory: Memory) -> None:
    found: dict[UUID, Mention] = {}
    named = {entity_id(memory.vault_id, name.text): name for name in local.find_names(memory.text)}
    for part, name in ((Mention.Part.SUBJECT, memory.subject), (Mention.Part.OBJECT, memory.object)):
        if not name or name == USER or name.startswith("["):
            continue
        entity = entity_id(memory.vault_id, name)
        kind = local.name_kind(name, memory.relation, part == Mention.Part.SUBJECT)
        kind = kind or (named[entity].kind if entity in named else None)
        if kind or memory.relation == ALIAS:
            found[entity] = Mention(name=name[:_MAX_NAME], kind=kind or Mention.Kind.THING, part=part)
    for entity, other in named.items():
        found.setdefault(entity, Mention(name=other.text[:_MAX_NAME], kind=other.kind))
    for entity, mention in found.items():
        mention.vault_id, mention.memory, mention.entity = memory.vault_id, memory, entity
    Mention.objects.bulk_create(found.values())


def note_names(messages: Iterable[Message]) -> None:
    mentions = []
    for message in messages:
        if message.role != Message.Role.USER:
            continue
        names = local.find_names(mask(message.content[:_MAX_TEXT]).text)[:_MAX_NAMES]
        mentions += [
            Mention(
                vault_id=message.vault_id,
                message=message,
                entity=entity,
                name=name.text[:_MAX_NAME],
                kind=name.kind,
                created_at=message.created_at,
            )
            for entity, name in {entity_id(message.vault_id, name.text): name for name in names}.items()
        ]
    Mention.objects.bulk_create(mentions)
