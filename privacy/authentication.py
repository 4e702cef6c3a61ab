"""What every door for apps shares: the headers that lead to an Access, and those that go with a refusal."""

from collections.abc import Mapping

from memories.errors import Refusal
from memories.vaults.access import Access
from privacy.api_keys import Unauthorised, authenticate, key_access
from privacy.models import Key
from privacy.throttle import Throttled


def open_door(headers: Mapping[str, str]) -> Access:
    return header_access(presented_key(headers), headers)


def presented_key(headers: Mapping[str, str]) -> Key:
    """Counts the request against the key's rate limit, so call it once."""
    scheme, _, bearer = (header(headers, "authorization") or "").strip().partition(" ")
    secret = bearer if scheme.lower() == "bearer" else ""
    # LangGraph's client sends its key in x-api-key.
    return authenticate(secret.strip() or (header(headers, "x-api-key") or "").strip())


def header_access(key: Key, headers: Mapping[str, str]) -> Access:
    return key_access(key, header(headers, "x-end-user"), header(headers, "x-space"))


def header(headers: Mapping[str, str], name: str) -> str | None:
    return next((headers[given] for given in headers if given.lower() == name.lower()), None)


def refusal_headers(refusal: Refusal) -> dict[str, str]:
    if isinstance(refusal, Throttled):
        return {"Retry-After": str(refusal.seconds)}
    if isinstance(refusal, Unauthorised):
        return {"WWW-Authenticate": "Bearer"}
    return {}
