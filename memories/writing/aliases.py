"""Adds another name for an entity. It is a memory like any other, so forgetting it parts the two names again."""

from django.utils import timezone
from django.utils.translation import gettext

from memories.errors import ConflictError, Invalid
from memories.language.statements import ALIAS, USER, Statement
from memories.language.text import checked, is_chinese, one_line
from memories.models import Memory, Space
from memories.recall.graph import Entity, entity_memories, entity_messages
from memories.redaction import mask
from memories.vaults.access import Access, Permission, find
from memories.vaults.locking import unless_erased
from memories.writing.mentions import entity_id
from memories.writing.proposals import embed, propose
from memories.writing.reconcile import save

MAX_ALIAS = 60


def add_alias(access: Access, entity: Entity, alias: str) -> Memory:
    """If the other name is an entity already, the two become one."""
    access.require(Permission.WRITE)
    alias = one_line(checked(alias, gettext("The other name"), MAX_ALIAS))
    if alias == USER or alias.startswith("[") or mask(alias, access.vault.allowed_types).types:
        raise Invalid(gettext("That cannot be used as a name."))
    if entity_id(access.vault.id, alias) in entity.ids:
        raise ConflictError(gettext("It is known by that name already."))
    text = f"{entity.name}又叫{alias}" if is_chinese(entity.name) else f"{entity.name} is also called {alias}"
    statement = Statement(text, subject=entity.name, relation=ALIAS, object=alias, confidence=1.0)
    space = _home_of(access, entity)
    [proposal] = embed([propose(access.vault, space, statement, Memory.Origin.ADDED, timezone.now())])
    # A thing may have any number of names, so there is nothing for this to contradict.
    proposal.memory.to_audit = False
    with unless_erased(access.vault):
        save(proposal)
        proposal.memory.mentions.update(kind=entity.kind)
    return proposal.memory


def _home_of(access: Access, entity: Entity) -> Space:
    """Returns where it was last spoken of. The alias stays private there, until the owner shares it."""
    latest = (
        entity_memories(access, entity).order_by("-stated_at").values_list("space", flat=True).first()
        or entity_messages(access, entity)
        .order_by("-created_at")
        .values_list("conversation__space", flat=True)
        .first()
    )
    return find(access.spaces(), latest or access.space.id)
