"""A throwaway MemoryHub, so that no benchmark touches a real one's data."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from memoryhub.runtime.home import load_env
from memoryhub.runtime.lifetime import stop_on_signals
from memoryhub.runtime.management import fetch_models, migrate_in_child, using_django
from memoryhub.runtime.services import running_services

_PROVIDER_SETTINGS = ("MEMORYHUB_CHAT_", "MEMORYHUB_BACKGROUND_", "MEMORYHUB_EMBED_", "MEMORYHUB_PROVIDER_")
_NO_TELEMETRY = {"MEM0_TELEMETRY": "False", "LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false"}


@contextmanager
def scratch_instance(*, provider: bool = False) -> Iterator[None]:
    stop_on_signals()
    load_env()
    kept = ("MEMORYHUB_CACHE", *(_PROVIDER_SETTINGS if provider else ()))
    for name in [name for name in os.environ if name.startswith("MEMORYHUB_") and not name.startswith(kept)]:
        del os.environ[name]
    if provider and not (os.environ.get("MEMORYHUB_CHAT_URL") or os.environ.get("MEMORYHUB_EMBED_URL")):
        raise SystemExit("--provider needs MEMORYHUB_CHAT_URL or MEMORYHUB_EMBED_URL.")
    # Under /tmp, which Postgres's own account can reach when this runs as root.
    with tempfile.TemporaryDirectory(prefix="memoryhub-bench-", dir="/tmp") as home:
        os.environ.update(
            _NO_TELEMETRY,
            DJANGO_SETTINGS_MODULE="memoryhub.settings",
            MEMORYHUB_HOME=home,
            MEMORYHUB_RATE_LIMIT="0",
            MEM0_DIR=f"{home}/mem0",
            PYTHON_DOTENV_DISABLED="1",
        )
        with running_services():
            migrate_in_child()
            with using_django():
                fetch_models()
                yield
