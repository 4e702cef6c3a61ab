from typing import NamedTuple

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

_SECRETS = {
    "national_id": _("national ID number"),
    "passport": _("passport number"),
    "card": _("bank card number"),
    "iban": _("IBAN"),
    "password": _("password"),
    "api_key": _("API key"),
    "private_key": _("private key"),
    "credentials": _("credentials in a URL"),
    "secret": _("secret"),
}
_CONTACTS = {
    "phone": _("phone number"),
    "email": _("email address"),
    "address": _("street address"),
    "plate": _("licence plate"),
}

SECRET_TYPES = tuple(_SECRETS)
CONTACT_TYPES = tuple(_CONTACTS)


class Span(NamedTuple):
    start: int
    end: int
    type: str


def label(type: str) -> StrOrPromise:
    return _SECRETS[type] if type in _SECRETS else _CONTACTS[type]


def placeholder(type: str) -> str:
    return f"[{type.upper()}]"
