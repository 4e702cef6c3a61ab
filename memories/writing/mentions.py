"""Records which entities a memory or a message names. The local model finds the names, with either provider."""

import uuid
from collections.abc import Sequence
from uuid import UUID

from memories.language.statements import ALIAS
from memories.language.text import fingerprint
from memories.models import Memory, Mention
from memories.providers.local.tagging import Stretch, try_tagging

_MAX_NAME = 100
_MAX_NAMES = 20


def entity_id(vault_id: UUID, name: str) -> UUID:
    return uuid.uuid5(vault_id, fingerprint(name))


def find_names(text: str) -> list[Stretch]:
    return try_tagging(text).names


def note_memory(memory: Memory, names: Sequence[Stretch]) -> None:
    found = mentions_of(memory.vault_id, names)
    for part, name in ((Mention.Part.SUBJECT, memory.subject), (Mention.Part.OBJECT, memory.object)):
        entity = entity_id(memory.vault_id, name)
        if name and memory.relation == ALIAS:
            found.setdefault(entity, Mention(entity=entity, name=name[:_MAX_NAME], kind=Mention.Kind.THING))
        if entity in found:
            found[entity].part = part
    for mention in found.values():
        mention.vault_id, mention.memory = memory.vault_id, memory
    Mention.objects.bulk_create(found.values())


def mentions_of(vault_id: UUID, names: Sequence[Stretch]) -> dict[UUID, Mention]:
    by_entity = {entity_id(vault_id, name.text): name for name in names[:_MAX_NAMES] if "[" not in name.text}
    return {
        entity: Mention(vault_id=vault_id, entity=entity, name=name.text[:_MAX_NAME], kind=name.label)
        for entity, name in by_entity.items()
    }
