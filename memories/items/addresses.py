"""Namespaces and keys, as they are stored."""

import string
from collections.abc import Sequence

from django.utils.crypto import salted_hmac
from django.utils.translation import gettext

from memories.errors import Invalid
from memories.language.text import checked
from memories.redaction import mask_secrets

MAX_KEY = 255
MAX_LABELS = 20
# With the longest key, an address still fits one entry of a Postgres index.
MAX_NAMESPACE_BYTES = 1000


def stored_namespace(labels: Sequence[str]) -> list[str]:
    size = sum(len(label.encode(errors="replace")) for label in labels)
    if len(labels) > MAX_LABELS or size > MAX_NAMESPACE_BYTES:
        raise Invalid(
            gettext("A namespace has at most %(labels)d labels and %(bytes)d bytes.")
            % {"labels": MAX_LABELS, "bytes": MAX_NAMESPACE_BYTES}
        )
    if any(not label or "." in label for label in labels):
        raise Invalid(gettext("A namespace's labels cannot be empty or hold a period."))
    return [_stored(label, "namespace", MAX_NAMESPACE_BYTES) for label in labels]


def stored_key(key: str) -> str:
    return _stored(key, "key", MAX_KEY)


def _stored(text: str, field: str, limit: int) -> str:
    if checked(text, field, limit, required=False) != text:
        raise Invalid(gettext("%s holds a character that cannot be stored.") % field)
    if not mask_secrets(text).types:
        return text
    # A bare placeholder would give two secrets one address. Letters, since digits might be masked in turn.
    digest = salted_hmac("item address", text, algorithm="sha256").digest()[:20]
    return "masked-" + "".join(string.ascii_lowercase[byte % 26] for byte in digest)
