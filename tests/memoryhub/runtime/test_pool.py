from psycopg_pool import ConnectionPool

from memoryhub.runtime import home, postgres
from memoryhub.runtime.pool import watching


def test_a_full_pool_serves_after_a_restart(services):
    pool = ConnectionPool(home.database_url(), min_size=16, check=ConnectionPool.check_connection, open=False)
    with pool, watching(pool):
        pool.wait()
        postgres.stop()
        postgres.ensure_started(durable=False)
        with pool.connection() as connection:
            assert connection.execute("SELECT 1").fetchone() == (1,)
