"""How long a search and bulk indexing take, as ratios of things timed in turn in one run."""

import random
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from pathlib import Path
from statistics import median

from django.db import connection

from benchmarks.datasets import Turn, read_locomo
from benchmarks.harness import new_access, print_table, store_conversations, work
from benchmarks.peers import open_peers
from benchmarks.vector_cache import cached_vectors
from benchmarks.web import searching_over_http
from memories.access import Access
from memories.learning.statements import MAX_TEXT
from memories.models import Job, Passage
from memories.providers.embedding import embed_query, embed_texts
from memories.recall.passages import split_text
from memories.recall.search import search
from memories.remembering import add_memory

SMALL, LARGE, OTHER_VAULTS, QUERIES = 1_000, 10_000, 300, 200
Conversations = Sequence[Sequence[Turn]]
Row = tuple[str, str, str, str, str]

_COPY_PASSAGES = """
    INSERT INTO memories_passage
        (vault_id, space_id, said_at, traits, terms, embedder, embedding, keywords_only, message_id, text)
    SELECT %s, %s, said_at, traits, terms, embedder, embedding, keywords_only, message_id, text
    FROM memories_passage WHERE vault_id = %s
"""


def run(data: Path) -> None:
    histories = list(read_locomo(data))
    conversations = [turns for history in histories for turns in history.conversations]
    questions = [question.text for history in histories[:2] for question in history.questions]
    queries = random.Random(0).sample(questions, min(QUERIES, len(questions)))
    small_talks = _take(conversations, SMALL)
    with cached_vectors():
        small = _fill(small_talks)
    rows = _against_peers(small, small_talks, queries)
    with cached_vectors():
        large, of_memories = _fill(_take(conversations, LARGE)), fill_with_memories(conversations)
    times = _time({"ours": lambda query: search(of_memories, query), "embed": embed_query}, queries)
    rows.append(
        _row("Search of 1,000 memories, against embedding the query", times["ours"], times["embed"], "≤ 2")
    )
    with searching_over_http() as post:
        times = _time(
            {"large": lambda query: post(large, query), "small": lambda query: post(small, query)}, queries
        )
    rows.append(_row("10,000 passages against 1,000, over HTTP", times["large"], times["small"], "≤ 3"))
    rows += [_indexing(conversations), _among_other_vaults(small, queries)]
    print_table(["Measure", "MemoryHub", "Reference", "Ratio", "Target"], rows)


def _against_peers(access: Access, conversations: Conversations, queries: list[str]) -> list[Row]:
    with open_peers() as peers:
        with cached_vectors():
            theirs = {name: store(conversations) for name, store in peers.items()}
        rivals = {name: lambda query, find=find: find(query, 10) for name, find in theirs.items()}
        times = _time(
            {"ours": lambda query: search(access, query), "embedding the query": embed_query, **rivals},
            queries,
        )
    targets = {"embedding the query": "≤ 2", "mem0": "< 1", "LangGraph": "≤ 1.5"}
    return [
        _row(f"Search of 1,000 passages, against {name}", times["ours"], times[name], target)
        for name, target in targets.items()
        if name in times
    ]


def _among_other_vaults(access: Access, queries: list[str]) -> Row:
    """Before and after cannot take turns, so each is scaled by the embedding that was timed beside it."""
    calls = {"ours": lambda query: search(access, query), "embed": embed_query}
    before = _time(calls, queries)
    with connection.cursor() as cursor:
        for other in [new_access() for _ in range(OTHER_VAULTS)]:
            cursor.execute(_COPY_PASSAGES, [other.vault.id, other.space.id, access.vault.id])
    after = _time(calls, queries)
    crowded = after["ours"] * before["embed"] / after["embed"]
    return _row("With 300 other vaults of 1,000, against without", crowded, before["ours"], "≤ 1.3")


def _indexing(conversations: Conversations) -> Row:
    """From `add_messages` to searchable, against one call of the embedder on the same messages."""
    ours = alone = count = 0.0
    for start in range(0, min(len(conversations), 80), 16):
        batch = conversations[start : start + 16]
        texts = [f"{turn.name}: {turn.content}" for turns in batch for turn in turns]
        ours += _seconds(_fill, batch)
        alone += _seconds(embed_texts, texts)
        count += len(texts)
    rates = (f"{count / ours:.0f} a second", f"{count / alone:.0f} a second")
    return "Messages indexed in bulk, against the embedder alone", *rates, f"{alone / ours:.2f}", "≥ 0.7"


def _take(conversations: Conversations, passages: int) -> Conversations:
    """Repeats them if they make too few passages."""
    taken: list[list[Turn]] = []
    for turns in cycle(conversations):
        taken.append([])
        for turn in turns:
            taken[-1].append(turn)
            passages -= len(split_text(turn.content))
            if passages <= 0:
                return taken
    return taken


def _fill(conversations: Conversations) -> Access:
    access = new_access()
    store_conversations(access, conversations)
    work(access, Job.Kind.INDEX)
    return access


def fill_with_memories(conversations: Conversations) -> Access:
    access = new_access()
    for turn in (turn for turns in conversations for turn in turns if len(turn.content) < MAX_TEXT):
        add_memory(access, turn.content)
        if Passage.objects.filter(vault=access.vault).count() >= SMALL:
            break
    return access


def _time(calls: Mapping[str, Callable[[str], object]], queries: list[str]) -> dict[str, float]:
    """Median seconds. Each query goes to every call in a new order, so other load weighs on all alike."""
    shuffler, times = random.Random(0), {name: list[float]() for name in calls}
    warm_up = queries[:10]
    for query in warm_up + queries:
        for name in shuffler.sample(list(calls), len(calls)):
            times[name].append(_seconds(calls[name], query))
    return {name: median(seconds[len(warm_up) :]) for name, seconds in times.items()}


def _seconds(call: Callable[..., object], argument: object) -> float:
    started = time.perf_counter()
    call(argument)
    return time.perf_counter() - started


def _row(measure: str, ours: float, reference: float, target: str) -> Row:
    return measure, f"{ours * 1000:.1f} ms", f"{reference * 1000:.1f} ms", f"{ours / reference:.2f}", target
