from django.db import connection

from memories.models import Conversation
from memories.vaults.owners import owner_access
from privacy.authentication import authenticate_headers
from privacy.wipe import wipe
from tests.helpers import work


def behind(key):
    """What the key reaches now."""
    return authenticate_headers({"authorization": f"Bearer {key}"})


def transcripts():
    return [
        list(conversation.messages.order_by("position").values_list("content", flat=True))
        for conversation in Conversation.objects.order_by("created_at")
    ]


def wipe_fully(user):
    wipe(owner_access(user))
    work("purge")


def connections_in_use():
    """Besides the test's own."""
    connection.ensure_connection()
    counts = connection.pool.get_stats()
    return counts["pool_size"] - counts["pool_available"] - 1
