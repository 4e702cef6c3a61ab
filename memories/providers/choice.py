"""Picks the provider. No other code knows which is in use."""

from django.conf import settings

from memories.models import Space
from memories.providers.base import Provider
from memories.providers.connected.provider import ConnectedProvider
from memories.providers.local.provider import LocalProvider


def provider_for(space: Space | None = None) -> Provider:
    """Every space has the server's provider, which is also the answer for no space."""
    return ConnectedProvider() if settings.CHAT_URL else LocalProvider()
