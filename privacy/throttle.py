import math
from datetime import timedelta

from django.db import connection
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext

from memories.errors import RequestError
from privacy.models import Throttle

_COUNT = """
    INSERT INTO privacy_throttle AS throttle (digest, count, ends_at) VALUES (%(digest)s, 1, %(ends)s)
    ON CONFLICT (digest) DO UPDATE SET
        count = CASE WHEN throttle.ends_at <= %(now)s THEN 1 ELSE throttle.count + 1 END,
        ends_at = CASE WHEN throttle.ends_at <= %(now)s THEN %(ends)s ELSE throttle.ends_at END
    RETURNING count, ends_at
"""


class Throttled(RequestError):
    status = 429

    def __init__(self, seconds: int) -> None:
        super().__init__(gettext("Too many attempts. Try again in %d seconds.") % seconds)
        self.seconds = seconds


def throttle(name: str, limit: int, window: timedelta) -> None:
    """Counts one attempt, and raises if it is over the limit."""
    now = timezone.now()
    with connection.cursor() as cursor:
        cursor.execute(_COUNT, {"digest": _digest(name), "now": now, "ends": now + window})
        count, ends_at = cursor.fetchone()
    if count > limit:
        raise Throttled(math.ceil((ends_at - now).total_seconds()))


def clear_throttle(name: str) -> None:
    Throttle.objects.filter(digest=_digest(name)).delete()


def _digest(name: str) -> str:
    # The name may hold an address, or a password typed as a username.
    return salted_hmac("throttle", name.encode(errors="replace"), algorithm="sha256").hexdigest()
