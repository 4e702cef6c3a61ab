import psycopg
from django.db import connection
from django.http import HttpRequest, JsonResponse

# A request waits half a minute for a connection. A health check should not.
_WAIT_SECONDS = 5


def healthz(request: HttpRequest) -> JsonResponse:
    """Only Postgres decides: without Redis, chat goes on and background work waits."""
    pool = connection.pool  # type: ignore[attr-defined]
    try:
        pool.open()
        with pool.connection(timeout=_WAIT_SECONDS) as database:
            database.execute("SELECT 1")
    except psycopg.Error:
        return JsonResponse({"detail": "The database cannot be reached."}, status=503)
    return JsonResponse({"status": "ok"})
