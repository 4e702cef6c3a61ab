"""Two hundred streams at once, and a thousand vaults. All of it is on loopback, and bounded."""

import multiprocessing
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles

import httpx
import psutil
from django.db import connection

from benchmarks.crowd import PIECES_A_SECOND, crowd
from benchmarks.datasets import read_locomo
from benchmarks.filling import copy_vault, fill_with_messages, take_passages
from benchmarks.harness import new_access, print_table, work
from benchmarks.timing import time_in_turn, timed
from benchmarks.vector_cache import cached_vectors
from benchmarks.web import serving
from memories.jobs.worker import resend_due
from memories.learning.audit import start_audit
from memories.learning.nightly import schedule_nightly
from memories.models import Job, Memory, Message, Passage
from memories.providers.embedding import embed_query
from memories.recall.search import search
from memories.vaults.access import Access
from memories.writing.editing import add_memory

CHATS, VAULTS, PASSAGES, QUERIES, CLIENTS = 200, 1_000, 1_000, 200, 8

_COPY_MEMORIES = """
    INSERT INTO memories_memory
    SELECT (jsonb_populate_record(memory, jsonb_build_object(
        'id', gen_random_uuid(), 'vault_id', %s::uuid, 'space_id', %s::uuid
    ))).*
    FROM memories_memory memory WHERE vault_id = %s
"""


def run(data: Path) -> None:
    histories = list(read_locomo(data))
    queries = [question.text for question in histories[0].questions + histories[1].questions][:QUERIES]
    with cached_vectors():
        access = fill_with_messages(
            take_passages([turns for history in histories for turns in history.conversations], PASSAGES)
        )
    print_table(["Measure", "Result", "Target"], _streams(access, queries))
    print_table(["Measure", "Alone", f"Among {VAULTS:,} vaults", "Ratio", "Target"], _vaults(access, queries))
    size = _ask("SELECT pg_total_relation_size('memories_passage')")
    print(f"{size / Passage.objects.count():,.0f} bytes a passage, with indexes")


def _streams(access: Access, queries: list[str]) -> list[tuple[str, str, str]]:
    listener = socket.create_server(("127.0.0.1", 0))
    provider = {
        "MEMORYHUB_CHAT_URL": f"http://127.0.0.1:{listener.getsockname()[1]}/v1",
        "MEMORYHUB_CHAT_MODEL": "slow",
    }
    with listener, serving(**provider) as client:
        headers = {"Authorization": client.headers["Authorization"]}
        client.headers["X-End-User"] = access.vault.end_user
        _search_times(client, queries[:20])
        idle, rate = _p95(_search_times(client, queries)), _searches_a_second(client, queries)
        spawn = multiprocessing.get_context("spawn")
        ours, theirs = spawn.Pipe()
        child = spawn.Process(
            target=crowd, args=(listener, str(client.base_url), headers, CHATS, theirs), daemon=True
        )
        with _most_connections() as connections:
            child.start()
            theirs.close()
            streaming = ours.recv()
            loaded, memory = _p95(_search_times(client, queries)), _web_memory()
            ours.send("end")
            errors = ours.recv()
    stored = Message.objects.filter(
        vault__end_user__startswith="crowd-", role="assistant", state="complete"
    ).count()
    return [
        (f"Chats streaming at once, {PIECES_A_SECOND} pieces a second each", str(streaming), str(CHATS)),
        ("Errors; replies stored whole", f"{len(errors)}; {stored}", f"0; {CHATS}"),
        ("The web server's database connections, at most", str(max(connections)), "≤ 20"),
        (
            "Search p95 meanwhile, against idle",
            f"{loaded * 1000:.1f} ms / {idle * 1000:.1f} ms = {loaded / idle:.2f}",
            "≤ 3",
        ),
        ("The web server's memory meanwhile (PSS)", f"{memory / 2**20:.0f} MB", ""),
        (f"Searches a second from {CLIENTS} clients, with no streams", f"{rate:.0f}", ""),
    ]


def _vaults(access: Access, queries: list[str]) -> list[tuple[str, ...]]:
    audited = new_access()
    for query in queries[:100]:
        add_memory(audited, query.rstrip("?"))
    Memory.objects.update(to_audit=False)
    Job.objects.all().delete()
    before = _costs(access, audited, queries)
    with connection.cursor() as cursor:
        for other in copy_vault(access, VAULTS - 1):
            cursor.execute(_COPY_MEMORIES, [other.vault.id, other.space.id, audited.vault.id])
    after = _costs(access, audited, queries)
    # Before and after cannot take turns, so the later is scaled by the embedding that was timed beside each.
    scale = before.pop("embed") / after.pop("embed")
    targets = dict.fromkeys(before, "") | {"Search p50": "≤ 1.5"}
    return [
        (
            name,
            f"{before[name] * 1000:.1f} ms",
            f"{after[name] * scale * 1000:.1f} ms",
            f"{after[name] * scale / before[name]:.2f}",
            target,
        )
        for name, target in targets.items()
    ]


def _costs(access: Access, audited: Access, queries: list[str]) -> dict[str, float]:
    def audit() -> None:
        Memory.objects.filter(id__in=audited.memories().active().order_by("text").values("id")[:10]).update(
            to_audit=True
        )
        start_audit(audited)
        work(audited, Job.Kind.AUDIT)

    calls: dict[str, Callable[[str], object]] = {
        "embed": embed_query,
        "Search p50": lambda query: search(access, query),
        "A sweep with nothing pending": lambda _: resend_due(),
        "The nightly look for work, with none": lambda _: schedule_nightly(),
    }
    return time_in_turn(calls, queries) | {
        "An audit of 10 new memories": median(timed(audit) for _ in range(5))
    }


def _search_times(client: httpx.Client, queries: list[str]) -> list[float]:
    def post(query: str) -> float:
        return client.post("/api/v1/search", json={"query": query}).raise_for_status().elapsed.total_seconds()

    return [post(query) for query in queries]


def _searches_a_second(client: httpx.Client, queries: list[str]) -> float:
    with ThreadPoolExecutor(CLIENTS) as pool:
        seconds = timed(lambda: list(pool.map(lambda _: _search_times(client, queries[:50]), range(CLIENTS))))
    return CLIENTS * len(queries[:50]) / seconds


@contextmanager
def _most_connections() -> Iterator[list[int]]:
    """Samples of the app role's connections, less this process's own."""
    samples, done = list[int](), threading.Event()

    def sample() -> None:
        while not done.wait(0.2):
            own = connection.pool.get_stats()["pool_size"]  # type: ignore[attr-defined]
            samples.append(_ask("SELECT count(*) FROM pg_stat_activity WHERE usename = current_user") - own)
        connection.close()

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        done.set()
        sampler.join()


def _web_memory() -> int:
    [web] = [child for child in psutil.Process().children() if "web" in child.cmdline()]
    return int(web.memory_full_info().pss)


def _ask(query: str) -> int:
    with connection.cursor() as cursor:
        cursor.execute(query)
        return int(cursor.fetchone()[0])


def _p95(seconds: list[float]) -> float:
    return quantiles(seconds, n=20)[-1]
