"""Naming a vault's holder to staff. An end user's id is often an email address, so its digest stands in."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.utils.translation import gettext

from memories.errors import NotFound
from memories.models import App, Vault
from memories.vaults.owners import account_vault

_ACCOUNT = "account:"
_SHOWN_DIGITS = 8


@dataclass(frozen=True)
class Person:
    holder: str
    name: str
    has_page: bool


def name_holders(holders: Iterable[str]) -> dict[str, Person]:
    holders = set(holders)
    accounts = User.objects.filter(id__in=filter(None, map(_account_id, holders)))
    usernames = dict(accounts.values_list("id", "username"))
    services = {app.id.hex: app.name for app in App.objects.filter(owner=None)}
    live = set(Vault.objects.filter(holder__in=holders, erased_at=None).values_list("holder", flat=True))
    people = {}
    for holder in holders:
        if account_id := _account_id(holder):
            closed = gettext("Closed account %d") % account_id
            people[holder] = Person(holder, usernames.get(account_id, closed), account_id in usernames)
        elif holder:
            _, service, digest = holder.split(":")
            name = f"{services.get(service, gettext('App'))} · {digest[:_SHOWN_DIGITS]}"
            people[holder] = Person(holder, name, holder in live)
        else:
            people[holder] = Person("", "", has_page=False)
    return people


def name_holder(holder: str) -> Person:
    return name_holders([holder])[holder]


def find_vault(holder: str) -> Vault:
    if user := User.objects.filter(id=_account_id(holder) or 0).first():
        return account_vault(user)
    if vault := Vault.objects.filter(holder=holder, erased_at=None).first():
        return vault
    raise NotFound(gettext("There is no such person."))


def _account_id(holder: str) -> int | None:
    number = holder.removeprefix(_ACCOUNT)
    return int(number) if holder.startswith(_ACCOUNT) and number.isdecimal() and len(number) < 19 else None
