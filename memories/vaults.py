"""Opening a vault for an account or an app's end user, and its settings."""

from collections.abc import Collection
from functools import cache
from typing import TypedDict, Unpack
from zoneinfo import available_timezones

from django.contrib.auth.models import User
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext

from memories.access import Access, Permission
from memories.errors import Forbidden, Invalid
from memories.fence import locked
from memories.language.text import checked
from memories.models import App, Space, Vault
from memories.redaction import CONTACT_TYPES
from memories.redaction.rescan import start_rescan
from memories.spaces import open_space

MAX_DAYS = 36_500


class VaultSettings(TypedDict, total=False):
    time_zone: str
    paused: bool
    allowed_types: list[str]
    message_days: int | None
    memory_days: int | None


def account_holder(user: User) -> str:
    return f"account:{user.pk}"


def end_user_prefix(app: App) -> str:
    return f"app:{app.id.hex}:"


def end_user_holder(app: App, end_user: str) -> str:
    # Keyed, because an end user's id is often an email address, and this outlives a wipe.
    return end_user_prefix(app) + salted_hmac("holder", end_user, algorithm="sha256").hexdigest()[:40]


def account_vault(user: User) -> Vault:
    return Vault.objects.get_or_create(owner=user, defaults={"holder": account_holder(user)})[0]


def end_user_vault(app: App, end_user: str) -> Vault:
    if checked(end_user, "X-End-User", 255) != end_user:
        raise Invalid(gettext("X-End-User holds a character that cannot be stored."))
    defaults = {"holder": lambda: end_user_holder(app, end_user)}
    return Vault.objects.get_or_create(app=app, end_user=end_user, defaults=defaults)[0]


def vault_access(vault: Vault) -> Access:
    """All of a vault: for its owner's pages, and for background work."""
    return Access(vault, open_space(vault, Space.DEFAULT), all_spaces=True)


def owner_access(user: User) -> Access:
    return vault_access(account_vault(user))


def app_access(app: App, permissions: Collection[str], end_user: str = "", space: str = "") -> Access:
    if app.owner is not None:
        vault, space = account_vault(app.owner), app.name
    else:
        vault = end_user_vault(app, end_user)
    return Access(vault, open_space(vault, space or Space.DEFAULT), frozenset(permissions), app=app)


def change_settings(access: Access, **changes: Unpack[VaultSettings]) -> Vault:
    access.require(Permission.WRITE)
    if access.is_confined:
        # Shorter retention erases, and looser redaction exposes, across spaces that this key cannot see.
        raise Forbidden(gettext("A personal key cannot change the vault's settings."))
    if changes.get("message_days") or changes.get("memory_days"):
        access.require(Permission.ERASE)
    _check_settings(changes)
    new_policy = set(changes.get("allowed_types", access.vault.allowed_types)) != set(
        access.vault.allowed_types
    )
    with locked(access.vault) as vault:
        Vault.objects.filter(id=vault.id).update(**changes)
        if new_policy:
            start_rescan(access)
    access.vault.refresh_from_db()
    return access.vault


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def _check_settings(changes: VaultSettings) -> None:
    if changes.get("time_zone", "UTC") not in time_zones():
        raise Invalid(gettext("time_zone must be an IANA name such as Asia/Shanghai."))
    if set(changes.get("allowed_types", [])) - set(CONTACT_TYPES):
        raise Invalid(gettext("Only these types can be allowed: %s.") % ", ".join(sorted(CONTACT_TYPES)))
    for days in (changes.get("message_days"), changes.get("memory_days")):
        if days is not None and not 1 <= days <= MAX_DAYS:
            raise Invalid(gettext("A retention period is from 1 to %d days.") % MAX_DAYS)
